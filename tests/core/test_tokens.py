"""Each case has a process of its own, in which opening a socket is an error."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

from arena.model.tokens import CACHED_AS
from tests.support import ROOT, environment

PROGRAM = """
import sys
def refuse(event, _):
    assert not event.startswith("socket."), event
sys.addaudithook(refuse)
{}
from arena.model import tokens
print(tokens.count_tokens(b"hello world"), tokens.method())
"""


def counted(cache, setup):
    command = [sys.executable, "-c", PROGRAM.format(setup)]
    env = environment({"TIKTOKEN_CACHE_DIR": str(cache)})
    return subprocess.check_output(command, cwd=ROOT, env=env, text=True).strip()


def test_without_tiktoken_it_estimates(tmp_path):
    assert counted(tmp_path, "sys.modules['tiktoken'] = None") == "3 estimated as bytes/4"


@pytest.mark.parametrize("damaged", [False, True])
def test_tiktoken_is_never_asked_for_a_vocabulary_that_it_would_download(tmp_path, damaged):
    if damaged:
        (tmp_path / CACHED_AS).write_text("cut short")
    said = counted(tmp_path, "sys.modules['tiktoken'] = object()")
    assert said == "3 estimated as bytes/4, as tiktoken's cache lacks the vocabulary o200k_base"


def test_with_its_vocabulary_it_counts():
    cache = os.environ.get("TIKTOKEN_CACHE_DIR", "")
    if not (importlib.util.find_spec("tiktoken") and Path(cache, CACHED_AS).exists()):
        pytest.skip("needs the tokens extra, and its vocabulary in TIKTOKEN_CACHE_DIR")
    assert counted(cache, "import tiktoken") == "2 counted by tiktoken (o200k_base)"
