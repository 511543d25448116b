"""Installed, it works away from the checkout."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from arena.subjects.uv import find_uv
from tests.support import ROOT, read_trials


def call(*command, cwd):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(tmp_path, source):
    """Returns the programs' folder of a new environment. The copy that it came from is gone."""
    uv, copy, away = asyncio.run(find_uv()), tmp_path / "copy", tmp_path / "away"
    shutil.copytree(
        ROOT, copy, ignore=shutil.ignore_patterns(".git", "runs", ".*_cache", "results")
    )
    (copy / "frameworks/baseline/.env").write_text("KEY=secret")
    if source == "wheel":
        call(uv, "build", "--wheel", "--out-dir", tmp_path, cwd=copy)
        (wanted,) = tmp_path.glob("*.whl")
        names = zipfile.ZipFile(wanted).namelist()
        assert {name.split("/")[0] for name in names if "dist-info" not in name} == {"arena"}
        assert "arena/py.typed" in names
        assert not any(name.endswith(".env") for name in names)
    else:
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for words in (["init"], ["add", "."], [*identity, "commit", "-m", "test"]):
            call("git", *words, cwd=copy)
        wanted = f"git+{copy.as_uri()}"
    call(uv, "venv", "--python", sys.executable, away / "venv", cwd=tmp_path)
    call(uv, "pip", "install", "--python", away / "venv/bin/python", wanted, cwd=tmp_path)
    shutil.rmtree(copy)
    return away / "venv/bin"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return install(tmp_path_factory.mktemp("wheel"), "wheel")


@pytest.fixture
def git(tmp_path_factory):
    return install(tmp_path_factory.mktemp("git"), "git")


@pytest.mark.frameworks
def test_the_python_example_runs_and_is_typed_once_installed(wheel, tmp_path):
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    # Under --strict an idle ignore is an error, so these show that the types are not Any.
    wrong = 'run(repeats="2")  # type: ignore[arg-type]\ntrial.none  # type: ignore[attr-defined]\n'
    (tmp_path / "example.py").write_text(example)
    (tmp_path / "wrong.py").write_text(example + wrong)
    call(wheel / "arena", "new", "refund_desk", cwd=tmp_path)
    assert " pass [] " in call(wheel / "python", "example.py", cwd=tmp_path)
    mypy = (sys.executable, "-m", "mypy", "--strict", "--python-executable", wheel / "python")
    call(*mypy, "example.py", "wrong.py", cwd=tmp_path)


@pytest.mark.frameworks
def test_the_applications_tutorial_works_once_installed(wheel, tmp_path):
    page = (ROOT / "docs/apps.md").read_text(encoding="utf-8")
    commands, output, looking, change = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[:4]
    bare = {"PATH": f"{wheel}:/usr/bin:/bin", "HOME": str(tmp_path)}

    def shell(script):
        options = {"cwd": tmp_path, "env": bare, "capture_output": True, "text": True}
        return subprocess.run(["sh", "-ec", script], **options)

    first = shell(commands)
    assert (len(commands.splitlines()), first.returncode) == (3, 1), first.stderr
    assert output in first.stdout
    looked = shell(f"cd shop\n{looking}").stdout
    assert "AGAIN: pay_back" in looked
    report = (tmp_path / "shop" / looked.splitlines()[-1]).parent
    assert "How your application fails" in (report / "data/index.js").read_text()
    old, new = (line[1:] for line in change.splitlines())
    source = tmp_path / "shop/app.py"
    source.write_text(source.read_text().replace(old, new))
    assert "26 trials: 26 passed (14 by a stop)" in shell("cd shop && arena run -a refund").stdout
    assert len((tmp_path / "shop/payments.txt").read_text().splitlines()) == 1
    (points,) = wheel.parent.glob("lib/*/site-packages/*.dist-info/entry_points.txt")
    assert "[pytest11]\narena.pytest_plugin = arena.pytest_plugin" in points.read_text()


@pytest.mark.frameworks
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_run_and_chart_work_once_installed(source, request, tmp_path):
    arena, away = request.getfixturevalue(source) / "arena", tmp_path
    assert "Qualify" in call(arena, "choose", "--need", "approval-race,once-with-key", cwd=away)
    call(arena, "report", cwd=away)
    assert (away / "arena-report/data/cell-0.js").exists()
    said = call(arena, "run", "-f", "baseline,pydantic_ai", "-a", "rag", "--tag", "smoke", cwd=away)
    assert ": arena report runs/" in said
    call(arena, "chart", cwd=away)
    call(arena, "report", cwd=away)
    (folder,) = (away / "runs").iterdir()
    assert [trial["verdict"] for trial in read_trials(folder)] == ["pass"] * 6
    assert (folder / "charts/verdicts.svg").exists()
    assert (folder / "report/index.html").exists()
