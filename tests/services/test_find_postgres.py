import subprocess
import sys

import pytest

from arena import paths

# The machine's own PostgreSQL, and the folder that root falls back on, are kept out of the way.
SCRIPT = f"""
import os, pathlib, runpy, sys
os.geteuid = lambda: 1000
find = runpy.run_path({str(paths.FRAMEWORKS / "letta" / "find_postgres.py")!r})["find"]
find.__globals__["USUAL_PLACES"] = ()
print(find(pathlib.Path(sys.argv[1])))
"""
MICROMAMBA = """
import os, pathlib, shutil, signal, sys
here = pathlib.Path(__file__).parent
with open(here / "calls", "a") as calls:
    print(*sys.argv[1:], file=calls)
prefix = pathlib.Path(sys.argv[sys.argv.index("--prefix") + 1])
shutil.copytree(here.parent / "package", prefix)
if (here / "interrupt").exists():
    os.kill(os.getppid(), signal.SIGKILL)
sys.exit((here / "fail").exists())
"""


def program(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{sys.executable}\n{source}")
    path.chmod(0o755)


def postgres(prefix, pgvector=True):
    for name in ("initdb", "postgres", "pg_config"):
        program(prefix / "bin" / name, "print(__file__.rsplit('/', 2)[0] + '/share')")
    (prefix / "share" / "extension").mkdir(parents=True)
    if pgvector:
        (prefix / "share" / "extension" / "vector.control").touch()


@pytest.fixture
def find(tmp_path):
    def run():
        command = [sys.executable, "-c", SCRIPT, tmp_path / "cache"]
        return subprocess.run(
            command, env={"PATH": str(tmp_path / "bin")}, capture_output=True, text=True
        )

    return run


@pytest.fixture
def installs(tmp_path):
    postgres(tmp_path / "package")
    program(tmp_path / "bin" / "micromamba", MICROMAMBA)
    (tmp_path / "bin" / "calls").touch()
    return lambda: (tmp_path / "bin" / "calls").read_text().splitlines()


def test_the_machines_own_is_used_when_it_has_pgvector(tmp_path, find, installs):
    postgres(tmp_path)
    assert find().stdout.strip() == str(tmp_path.resolve() / "bin")
    assert installs() == []


def test_without_pgvector_conda_forges_is_installed_once(tmp_path, find, installs):
    postgres(tmp_path, pgvector=False)
    first, second = find().stdout, find().stdout
    assert first == second
    assert first.startswith(str(tmp_path / "cache"))
    (call,) = installs()
    assert "--override-channels --channel conda-forge postgresql" in call


@pytest.mark.parametrize("mishap", ["interrupt", "fail"])
def test_an_install_that_did_not_finish_is_done_again(tmp_path, find, installs, mishap):
    (tmp_path / "bin" / mishap).touch()
    assert find().returncode != 0
    (tmp_path / "bin" / mishap).unlink()
    assert find().returncode == 0
    assert len(installs()) == 2


def test_with_neither_it_says_what_to_install(find):
    found = find()
    assert found.returncode == 1
    assert "pgvector" in found.stderr
    assert "put micromamba on PATH" in found.stderr
    assert "Traceback" not in found.stderr
