"""Oddities of encoding: what one is, and those of framing, which suit any event stream."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from arena.wire.payload import Json

_LEAD_BYTE = re.compile(rb"(?<=[\xc2-\xf4])")


@dataclass(frozen=True, slots=True)
class Quirk:
    """An edit at one or more stages of encoding. One with no edit is read by its encoder."""

    description: str
    whole: Callable[[Json], object] | None = None
    """Edits a reply that is not streamed. Without it, the quirk needs a stream."""
    events: Callable[[list[Json]], object] | None = None
    frames: Callable[[list[bytes]], list[bytes]] | None = None


def describe(table: Mapping[str, Quirk]) -> dict[str, str]:
    return {name: quirk.description for name, quirk in table.items()}


def select(table: Mapping[str, Quirk], names: Sequence[str], streamed: bool) -> list[Quirk]:
    """The named quirks in the table's order. To skip one would pass a trial that never met it."""
    for name in names:
        if name not in table:
            raise ValueError(f"this wire has no quirk {name!r}; it has {', '.join(table)}")
        if not streamed and table[name].whole is None:
            raise ValueError(f"the quirk {name!r} needs a streamed request")
    return [quirk for name, quirk in table.items() if name in names] if names else []


def edit_whole(quirks: Sequence[Quirk], body: Json) -> None:
    for quirk in quirks:
        if quirk.whole:
            quirk.whole(body)


def edit_events(quirks: Sequence[Quirk], events: list[Json]) -> None:
    for quirk in quirks:
        if quirk.events:
            quirk.events(events)


def edit_frames(quirks: Sequence[Quirk], frames: list[bytes]) -> list[bytes]:
    for quirk in quirks:
        if quirk.frames:
            frames = quirk.frames(frames)
    return frames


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
