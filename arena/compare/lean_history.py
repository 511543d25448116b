"""Reads of a stored history only what is compared, at a fraction of the cost of all of it."""

from typing import Any

from arena.history import events
from arena.history.record import History
from arena.wire.conversation import Call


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
