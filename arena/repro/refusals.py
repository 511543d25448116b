"""The requests that the mock refused in a trial, and how a reproduction comes to refuse them."""

import re
from collections.abc import Callable

from arena.history.events import ModelRequest
from arena.judge.evidence import Evidence
from arena.wire import CODECS

_UNPAIRED = re.compile(
    "must be a response to a|must be followed by tool messages|No tool (call|output) found"
    "|unexpected `tool_use_id`|`tool_use` ids were found without"
)
"""What `is_unpaired` of parts/model.py can tell in a few lines."""


def wires_of(seen: Evidence) -> dict[int, str]:
    """By the number of the request."""
    return {each.number: each.wire for each in seen.history.of(ModelRequest)}


def wire_of_rules(seen: Evidence) -> str | None:
    """The wire whose whole reader the file must hold, since nothing shorter refuses the same."""
    others = (
        each for each in seen.replies if each.rejected and not _UNPAIRED.search(each.rejected)
    )
    return next((wires_of(seen)[each.number] for each in others), None)


def reader_imports(wire: str) -> str:
    codec = CODECS[wire]
    functions: dict[str, Callable[..., object]] = {
        "read_request": codec.read_request,
        "decode_reply": codec.decode_reply,
        "write_error": codec.provider.write_error,
    }
    lines = (f"from {f.__module__} import {f.__name__} as {name}" for name, f in functions.items())
    return "\n".join(lines)


def refused_alike(seen: Evidence, output: str) -> bool:
    """Whether a reproduction that printed this refused what the mock did, and only then."""
    said = re.findall(r"^  model +refuses the request(.*)", output, re.MULTILINE)
    refused = [each.rejected for each in seen.replies if each.rejected]
    if not (said and refused and wire_of_rules(seen)):
        return bool(said) == bool(refused)
    return _gist(said[0]) == _gist(refused[0])


def _gist(message: str) -> list[str]:
    """Its first words, without ids and numbers."""
    return [word for word in re.findall(r"\w+", message) if word.isalpha()][:12]
