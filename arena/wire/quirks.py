"""Oddities of encoding: what one is, and those of framing, which suit any event stream."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from arena.wire.payload import Json

_LEAD_BYTE = re.compile(rb"(?<=[\xc2-\xf4])")


@dataclass(frozen=True, slots=True)
class Quirk:
    """An edit at one or more stages of encoding. One with no edit is read by its encoder."""

    description: str
    events: Callable[[list[Json]], object] = lambda events: None
    frames: Callable[[list[bytes]], list[bytes]] = lambda frames: frames
    whole: bool = False
    """It also suits a reply that is not streamed, which `events` gets as a list of one."""


def between(description: str, filler: bytes) -> Quirk:
    """A quirk that writes `filler` between every two frames."""
    return Quirk(
        description, frames=lambda frames: [x for frame in frames for x in (filler, frame)][1:]
    )


def _split_characters(frames: list[bytes]) -> list[bytes]:
    return [piece for frame in frames for piece in _LEAD_BYTE.split(frame, maxsplit=1)]


FRAMING = {
    "id_line": Quirk(
        "Every event has an `id:` line.",
        frames=lambda frames: [b"id: %d\n%b" % pair for pair in enumerate(frames)],
    ),
    "keep_alive_comment": between("A comment stands between events.", b": keep-alive\n\n"),
    "lone_retry": between("A frame with only `retry:` stands between events.", b"retry: 3000\n\n"),
    "empty_data": between("A frame with an empty `data:` stands between events.", b"data:\n\n"),
    "crlf": Quirk(
        "Lines end in CRLF.",
        frames=lambda frames: [frame.replace(b"\n", b"\r\n") for frame in frames],
    ),
    "split_character": Quirk(
        "Each event with a multi-byte character is written in two parts, split inside it.",
        frames=_split_characters,
    ),
}
