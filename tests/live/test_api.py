"""Live mode from Python."""

import json
import os

import pytest

from arena.api import HarnessError, estimate, run
from tests.live.provider import KEY


@pytest.fixture
def options(provider, small_arena, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("A_COPY", f"Bearer {KEY}")
    return {"arenas": [small_arena], "frameworks": ["baseline"], "base_url": provider().url}


def test_the_key_is_away_only_while_the_run_lasts(options, tmp_path):
    before, seen = dict(os.environ), []
    result = run(
        **options,
        mode="live",
        out=tmp_path / "run",
        progress=lambda _: seen.extend(os.environ.values()),
    )
    assert (result.exit_status, dict(os.environ)) == (0, before)
    assert seen and not any(KEY in value for value in seen)
    command = json.loads((result.folder / "run.json").read_text())["live"]["command"]
    assert command == (
        f"arena run --mode live --arena {options['arenas'][0]} --framework baseline "
        f"--base-url {options['base_url']}"
    )


def test_a_cap_that_stops_the_run_raises(options, tmp_path):
    with pytest.raises(HarnessError, match="Finished trials are kept"):
        run(**options, mode="live", max_tokens=1, out=tmp_path / "run")
    assert os.environ["OPENAI_API_KEY"] == KEY


def test_an_estimate_says_what_would_stop_the_run(options):
    found = estimate(**options, mode="live", max_tokens=1)
    assert (found.requests, found.errors) == (2, 0)
    assert "would stop the run" in found.warnings[0]
