"""Tells cheaply that two trials cannot differ, which is so for most pairs of most comparisons."""

import re

from arena.history import events
from arena.history.record import History
from arena.scenario.placeholders import DRAWN

_DRAWN, _MOCK_ID = re.compile(DRAWN), re.compile("_(?<=call_|resp_)[0-9a-f]{24}")


def alike(first: History, second: History, item_text: str) -> bool:
    """Whether they are the same but for the mock's ids and the drawn values."""
    if len(first.events) != len(second.events) or sizes(first) != sizes(second):
        return False
    drawn = False
    for old, new in zip(map(_text, first.events), map(_text, second.events), strict=True):
        if old != new and (old := _MOCK_ID.sub("\0", old)) != (new := _MOCK_ID.sub("\0", new)):
            if _DRAWN.sub("\0", old) != _DRAWN.sub("\0", new):
                return False
            drawn = True
    return not (drawn and _DRAWN.search(item_text))


def sizes(history: History) -> list[int]:
    return [len(each.body) for each in history.of(events.ModelRequest)]


def _text(event: events.Event) -> str:
    if isinstance(event, events.ModelRequest):
        return f"{event.number} {event.wire} {event.body}"
    if isinstance(event, events.ModelReply):
        return repr((event.number, event.status, event.faulty, event.text, event.calls))
    if isinstance(event, events.ToolRan):
        return f"{event.number} {event.effect} {event.result}"
    return repr(event)
