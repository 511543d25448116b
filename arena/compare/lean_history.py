"""Reads of a stored history only what is compared, at a fraction of the cost of all of it.

That is enough to tell that two trials cannot differ, which is so for most pairs of most runs.
"""

import re
from typing import Any

from arena.history import events
from arena.history.record import History
from arena.scenario.placeholders import DRAWN
from arena.wire.conversation import Call

_DRAWN, _MOCK_ID = re.compile(DRAWN), re.compile("_(?<=call_|resp_)[0-9a-f]{24}")


def lean_history(data: dict[str, Any]) -> History:
    """Raises LookupError or TypeError if it is damaged."""
    history = History(data["seed"], data["gated"], data["live"], data["agent"])
    history.events += filter(None, map(_event, data["events"]))
    return history


def _event(data: dict[str, Any]) -> events.Event | None:
    match data["kind"]:
        case "model_request":
            return events.ModelRequest(0, data["number"], data["wire"], _text(data["body"]), 0)
        case "model_reply":
            return events.ModelReply(
                0,
                data["number"],
                data["status"],
                id=data.get("id", ""),
                faulty=data.get("faulty", False),
                text=_text(data.get("text") or ""),
                calls=tuple(Call(**each) for each in data.get("calls", ())),
            )
        case "tool_call":
            return events.ToolCall(0, data["number"], data["name"], data["arguments"])
        case "tool_ran":
            effect = data.get("effect", False)
            return events.ToolRan(0, data["number"], _text(data["result"]), effect=effect)
        case "leg_ended":
            return events.LegEnded(0, data["leg"], data["how"])
    return None


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def alike(first: History, second: History, item_text: str) -> bool:
    """Whether they are the same but for the mock's ids and the drawn values."""
    if len(first.events) != len(second.events) or sizes(first) != sizes(second):
        return False
    drawn = False
    for old, new in zip(map(_compared, first.events), map(_compared, second.events), strict=True):
        if old != new and (old := _MOCK_ID.sub("\0", old)) != (new := _MOCK_ID.sub("\0", new)):
            if _DRAWN.sub("\0", old) != _DRAWN.sub("\0", new):
                return False
            drawn = True
    return not (drawn and _DRAWN.search(item_text))


def sizes(history: History) -> list[int]:
    return [len(each.body) for each in history.of(events.ModelRequest)]


def _compared(event: events.Event) -> str:
    if isinstance(event, events.ModelRequest):
        return f"{event.number} {event.wire}{event.path} {event.body}"
    if isinstance(event, events.ModelReply):
        return repr((event.number, event.status, event.faulty, event.text, event.calls))
    if isinstance(event, events.ToolRan):
        return f"{event.number} {event.effect} {event.result}"
    return repr(event)
