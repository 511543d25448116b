"""A feature with a lock of its own. No line of these locks applies, so no index is needed."""

import json

import pytest

from tests.support import ASKING, CHAT_ITEM, cli, write_adapter, write_arena

PIN = 'six==1.0 ; python_version < "3"'
SOURCE = ASKING + "import sys\ndef run(task): return asked(task, sys.prefix)"
FEATURE = '[features.usage_report]\nhow = "An add-on."\nrequires = ["six"]\n'
OWN_LOCK = 'entry = "extra.py"\nrequirements = "requirements-extras.txt"\n'


def framework(folder, manifest):
    write_adapter(folder, SOURCE, manifest)
    (folder / "extra.py").write_text((folder / "adapter.py").read_text())
    (folder / "requirements-extras.txt").write_text(PIN + "\n")
    return folder


def test_its_environment_is_made_only_for_the_trials_that_need_it(tmp_path):
    plain = CHAT_ITEM | {"id": "plain"}
    arena = write_arena(tmp_path / "a", [plain, plain | {"id": "extra", "needs": ["usage_report"]}])
    run = ("run", "-f", framework(tmp_path / "mine", FEATURE + OWN_LOCK), "-a", arena)
    cache = {"ARENA_CACHE": str(tmp_path / "cache")}
    assert cli(*run, "--item", "plain", "--out", tmp_path / "x", env=cache).status == 0
    assert not list(tmp_path.glob("cache/envs/*"))

    result = cli(*run, "--out", tmp_path / "y", env=cache)
    result.folder = tmp_path / "y"
    inside = {item: "cache/envs/mine" in line["answer"] for item, line in result.by_item.items()}
    assert inside == {"plain": False, "extra": True}
    (described,) = json.loads((tmp_path / "y/run.json").read_text())["frameworks"]
    assert described["feature_locks"] == {"requirements-extras.txt": [PIN]}


@pytest.mark.parametrize(
    ("manifest", "problem"),
    [
        (FEATURE, "`requires` needs a lock"),
        (FEATURE + 'requirements = "requirements-extras.txt"', "needs a `part` or an `entry`"),
        (FEATURE + OWN_LOCK.replace("extras", "absent"), "requirements-absent.txt is not beside"),
        (FEATURE + OWN_LOCK + '[features.approval]\nhow = "x"\nentry = "extra.py"', "give both"),
        ('package = "six"\nrequires = ["six==2"]\n' + FEATURE + OWN_LOCK, "pins another version"),
    ],
)
def test_a_lock_that_cannot_serve_is_refused(tmp_path, manifest, problem):
    result = cli("run", "-f", framework(tmp_path / "mine", manifest), "--out", tmp_path / "x")
    assert result.status == 2
    assert problem in result.stderr
