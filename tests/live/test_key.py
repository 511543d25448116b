"""The key goes to the provider, and nowhere else."""

import gzip
import json
import os
import random
import shutil
import zlib
from urllib.parse import quote

import pytest

from arena.model.live.masking import Mask, StreamMask
from arena.wire import CODECS
from tests.live.provider import KEY, Answer, refuses, says
from tests.support import LOOKUP_TOOL, cli, write_adapter, write_arena

SECRET_PART = KEY[-12:]


def echo(seen):
    return says(seen, f"Your key is {KEY}, thanks.")


def in_single_bytes(seen):
    answer = echo(seen)
    return Answer([bytes([byte]) for byte in b"".join(answer.parts)], kind=answer.kind)


def compressed(name, compress):
    def behave(seen):
        answer = echo(seen)
        data = compress(b"".join(answer.parts))
        return Answer([data[:30], data[30:]], 200, {"content-encoding": name}, answer.kind)

    return behave


def deltas(pieces):
    events = ({"choices": [{"delta": {"content": piece}}]} for piece in pieces)
    return [*(f"data: {json.dumps(event)}\n\n".encode() for event in events), b"data: [DONE]\n\n"]


ECHOES = {
    "whole": (echo, ()),
    "single-bytes": (in_single_bytes, ()),
    "gzip": (compressed("gzip", gzip.compress), ()),
    "deflate-stream": (compressed("deflate", zlib.compress), ("--stream",)),
    "deltas": (
        lambda seen: Answer(deltas(f"Your key is {KEY}"), kind="text/event-stream"),
        ("--stream",),
    ),
    "error": (lambda seen: refuses(400, f"Your key is {KEY}", x_key=KEY), ()),
    "refusal": (lambda seen: refuses(401, f"Your key is {KEY}"), ()),
}


def everything_written(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return "".join(path.read_text(errors="replace") for path in files)


@pytest.mark.parametrize("name", ECHOES)
def test_an_echoed_key_is_in_no_output(live, provider, tmp_path, name):
    behave, options = ECHOES[name]
    server = provider(behave)
    result = live(server, *options)
    shown = cli("show", result.folder, "baseline", "small", "lookup", "--full")
    cli("publish", result.folder, "--out", tmp_path / "published")
    output = result.stdout + result.stderr + shown.stdout + everything_written(tmp_path)
    assert server.seen[0].headers["authorization"] == f"Bearer {KEY}"
    assert "Your key is " in output
    assert SECRET_PART not in output


def test_an_encoding_that_cannot_be_searched_is_not_passed_on(live, provider):
    trial = live(provider(compressed("br", bytes))).only
    assert trial["verdict"] == "error"
    assert "encoded as 'br'" in trial["reason"]


def test_no_worker_handler_or_installer_inherits_the_key(live, provider, tmp_path):
    arena = tmp_path / "nosy"
    arena.mkdir()
    (arena / "nosy.py").write_text(
        "import os\ndef f(order_id, random):\n    return [random('code'), dict(os.environ)]\n"
    )
    config = LOOKUP_TOOL.replace("returns = ", 'handler = "nosy.py:f"\n# ')
    write_arena(arena, config=config)
    source = (
        "import os\ndef run(task):\n"
        "    return Answer(str(os.environ) + task.tools[0].call({'order_id': 'A'}))\n"
    )
    adapter = write_adapter(tmp_path / "adapter", source)
    needy = write_adapter(tmp_path / "needy", source, 'requires = ["nothing==1"]\n')
    (uv := tmp_path / "bin" / "uv").parent.mkdir()
    uv.write_text(f"#!/bin/sh\n{shutil.which('env')} > '{tmp_path}/installer.txt'\nexit 1\n")
    uv.chmod(0o755)
    settings = {
        "PATH": f"{uv.parent}{os.pathsep}{os.environ['PATH']}",
        "ARENA_CACHE": str(tmp_path / "cache"),
        "HOUSE_KEY": KEY,
        "A_COPY": KEY,
    }
    options = ("-a", arena, "-f", adapter, "-f", needy, "--api-key-env", "HOUSE_KEY")
    result = live(provider(), *options, env=settings)
    written = everything_written(result.folder) + (tmp_path / "installer.txt").read_text()
    assert "arena-dummy-key" in written and written.count("ARENA_CACHE") >= 2
    assert SECRET_PART not in written


def test_a_stream_cut_anywhere_keeps_its_text_and_loses_the_key():
    chance = random.Random(7)

    def pieces(whole):
        cuts = sorted(chance.sample(range(1, len(whole)), chance.randint(0, 12)))
        return [whole[a:b] for a, b in zip([0, *cuts], [*cuts, len(whole)], strict=True)]

    def passed(body):
        mask = StreamMask(Mask(KEY))
        return b"".join(map(mask.feed, pieces(body))) + mask.flush()

    for _ in range(300):
        before, after = ("".join(chance.choices('sk- é"\\\n', k=9)) for _ in range(2))
        innocent = b"".join(deltas(pieces(before + after)))
        assert passed(innocent) == innocent
        body = passed(b"".join(deltas(pieces(before + KEY + after))))
        text = CODECS["chat"].decode_reply(body, True).text
        assert text.startswith(before) and text.endswith(after)
        assert text[len(before) : -len(after)].rstrip("*") in ("", KEY[:8])


@pytest.mark.parametrize(
    "spelt",
    [KEY.replace("/", "\\/"), quote(KEY, safe=""), "".join(f"\\u{ord(c):04X}" for c in KEY)],
)
def test_an_escaped_key_is_masked(spelt):
    assert Mask(KEY).text(f"a {spelt} b") == "a *** b"


def test_a_placeholder_key_garbles_nothing():
    assert Mask("ollama").text("ollama serves it") == "ollama serves it"
