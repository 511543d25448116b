"""Installs and `clean` touch only what Arena made."""

import asyncio

import pytest

from arena.errors import HarnessError
from arena.subjects import cache, uv
from arena.subjects.environments import ensure_environment, environment_folder
from arena.subjects.services_launch import run_installer
from tests.core.test_users_files import contents, plant
from tests.support import cli

HERS = (
    *("services/billing/main.py", "envs/prod/pyvenv.cfg", "locks/door.txt"),
    *("mypy/mine/CACHEDIR.TAG", "notes.txt"),
)
LOCK = 'six==1.0 ; python_version < "3"\n'


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_clean_takes_marked_and_released_installs_and_names_the_rest(root, tmp_path):
    plant(root, *HERS, "envs/a-py3.11-0123456789ab/arena-ready.json", "uv/ready", "uv/bin/uv")
    plant(root, "envs/b-py3.11-0123456789ab/pyvenv.cfg", "services/letta-postgres/lock")
    (root / "locks/a-1.0-0123456789ab.txt").write_text("a==1.0\n")
    for name in ("uv.lock", "envs/b-py3.11-0123456789ab.lock"):
        (root / name).touch()
    for interrupted in ("envs/c", "services/c-store"):
        cache.claim(root / interrupted)
        plant(root / interrupted, "half/done")
    elsewhere = plant(tmp_path / "elsewhere", "arena-ready.json")
    (root / "envs/link").symlink_to(elsewhere)
    result = cli("clean")
    assert (result.status, (elsewhere / "arena-ready.json").exists()) == (0, True)
    assert {name for name, data in contents(root).items() if data} == set(HERS)
    assert result.stdout.count("Left, since") == len(HERS) + 1


@pytest.mark.parametrize("what", ["environment", "uv", "service"])
def test_an_install_refuses_her_folder_of_the_same_name(what, root, monkeypatch):
    monkeypatch.setattr(uv.shutil, "which", lambda _: None if what == "uv" else "/bin/false")
    folder, install = {
        "environment": (
            environment_folder("mine", LOCK, ()),
            lambda: ensure_environment("mine", LOCK, (), print),
        ),
        "uv": (root / "uv", uv.find_uv),
        "service": (root / "services/mine", lambda: run_installer(root / "absent.py", "mine")),
    }[what]
    before = contents(plant(folder, "main.py"))
    with pytest.raises(HarnessError, match="ARENA_CACHE"):
        asyncio.run(install())
    assert contents(folder) == before


def test_a_failed_install_is_cleaned(root, monkeypatch):
    monkeypatch.setattr(uv.shutil, "which", lambda _: "/bin/false")
    with pytest.raises(HarnessError):
        asyncio.run(ensure_environment("mine", LOCK, (), print))
    assert cache.contents() == [environment_folder("mine", LOCK, ())]
