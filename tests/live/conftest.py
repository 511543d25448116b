import os

import pytest

from tests.live.provider import KEY, Provider, looks_up
from tests.support import cli


@pytest.fixture(autouse=True)
def no_keys_or_proxies(monkeypatch):
    """So that no test can spend a developer's key, or leave the machine through a proxy."""
    for name in list(os.environ):
        if name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def provider():
    started = []

    def start(behave=looks_up, tls=None):
        started.append(Provider(behave, tls))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture
def live(tmp_path, small_arena):
    """A live run against a stand-in, by default of `baseline` on the small arena."""

    def live(server, *arguments, out="live", env=None):
        words = ["run", "--mode", "live", "--base-url", server.url, "--out", tmp_path / out]
        words += [] if "-a" in arguments else ["-a", small_arena]
        words += [] if {"-f", "--agent"} & set(arguments) else ["-f", "baseline"]
        result = cli(*words, *arguments, env={"OPENAI_API_KEY": KEY, **(env or {})})
        result.folder = tmp_path / out
        return result

    return live
