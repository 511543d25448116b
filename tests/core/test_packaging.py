"""Installed, it works away from the checkout."""

import asyncio
import os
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


@pytest.mark.frameworks
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_run_and_chart_work_once_installed(tmp_path, source):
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
        assert not any(name.endswith(".env") for name in names)
    else:
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for words in (["init"], ["add", "."], [*identity, "commit", "-m", "test"]):
            call("git", *words, cwd=copy)
        wanted = f"git+{copy.as_uri()}"
    call(uv, "venv", "--python", sys.executable, away / "venv", cwd=tmp_path)
    call(uv, "pip", "install", "--python", away / "venv/bin/python", wanted, cwd=tmp_path)
    shutil.rmtree(copy)
    arena = away / "venv/bin/arena"
    call(arena, "run", "-f", "baseline,pydantic_ai", "-a", "rag", "--tag", "smoke", cwd=away)
    call(arena, "chart", cwd=away)
    call(arena, "report", cwd=away)
    (folder,) = (away / "runs").iterdir()
    assert [trial["verdict"] for trial in read_trials(folder)] == ["pass"] * 6
    assert (folder / "charts/verdicts.svg").exists()
    assert (folder / "report/index.html").exists()
