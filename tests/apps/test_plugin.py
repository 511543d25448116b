"""`pytest --arena DIR`, in a team's own suite."""

import json
import subprocess

import pytest

from tests.apps.kit import EFFECT, PYTHON
from tests.support import agent, environment


@pytest.fixture
def suite(app):
    app.write(
        "test_own.py", "import sys\ndef test_own():\n    assert 'arena.api' not in sys.modules"
    )

    def run(*options):
        command = [PYTHON, "-m", "pytest", "-q", "-p", "arena.pytest_plugin", *map(str, options)]
        env = environment(app.env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
        return subprocess.run(command, cwd=app.folder, env=env, capture_output=True, text=True)

    return run


def test_it_is_inert_unless_asked(suite):
    assert "1 passed in" in suite().stdout


def test_each_item_is_a_test_and_a_failure_holds_its_timeline(app, suite):
    app.record(*EFFECT)
    chosen = ("--arena", "rec", "-k", "replay or kill.effect")
    for parallel in ((), ("-p", "xdist.plugin", "-n", "1")):
        done = suite(*chosen, *parallel)
        assert "1 failed, 1 passed" in done.stdout
        assert "FAILED rec::kill.effect-1" in done.stdout
        assert "AGAIN: pay_back" in done.stdout
    known = [{"arena": "rec", "item": "kill.*", "verdict": "fail", "reason": "No key yet."}]
    app.write("known.json", json.dumps({"format": 1, "expectations": known}))
    assert "1 xfailed" in suite(*chosen, "--arena-expected", "known.json").stdout
    app.main("sys.exit(1)")
    assert "2 errors" in suite(*chosen).stdout
    assert app.payments == 1


def test_an_arena_that_is_no_recording_takes_an_agent(suite, small_arena):
    chosen = ("--arena", small_arena, "-k", "lookup")
    assert "1 passed" in suite(*chosen, "--arena-agent", agent()).stdout
    assert "add --arena-agent" in suite(*chosen).stdout
    assert suite("--arena", "absent").returncode == pytest.ExitCode.USAGE_ERROR
