"""Server-sent events: writing them, and reading whatever a server wrote."""

import re
from dataclasses import dataclass

from arena.wire.payload import Json, as_object, dump, load

_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True, slots=True)
class Event:
    data: str
    name: str = ""


def encode(data: bytes, name: str = "") -> bytes:
    """One frame. Each line of `data` becomes a `data:` line."""
    head = f"event: {name}\n".encode() if name else b""
    return head + b"data: " + b"\ndata: ".join(data.splitlines()) + b"\n\n"


def typed_frames(events: list[Json]) -> list[bytes]:
    """Each named for its event's type."""
    return [encode(dump(event), event["type"]) for event in events]


def parse(body: bytes) -> list[Event]:
    """The events that hold data, including a last one that the stream's end cut off."""
    events = []
    name = ""
    lines: list[str] = []
    for line in [*_LINE_END.split(body.decode("utf-8-sig", "replace")), ""]:
        field, _, value = line.partition(":")
        if not line:
            if any(lines):
                events.append(Event("\n".join(lines), name))
            name, lines = "", []
        elif field == "data":
            lines.append(value.removeprefix(" "))
        elif field == "event":
            name = value.removeprefix(" ")
    return events


def objects(events: list[Event]) -> list[Json]:
    """The data of each event that is a whole JSON object."""
    found = []
    for event in events:
        try:
            value = load(event.data)
        except ValueError:
            continue
        if isinstance(value, dict):
            found.append(value)
    return found


def is_done(events: list[Event]) -> bool:
    return any(event.data.strip() == "[DONE]" for event in events)


def reply_objects(body: str, streamed: bool) -> list[Json]:
    """Of a recorded reply: a stream's, or the one that a whole reply is. None if it is no JSON."""
    data = body.encode(errors="surrogateescape")
    try:
        return objects(parse(data)) if streamed else [as_object(load(data))]
    except ValueError:
        return []
