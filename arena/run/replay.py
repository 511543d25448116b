"""A live trial as a mock script, which any framework can then be put through for free."""

import json
from collections.abc import Iterable
from typing import Any

from arena import records
from arena.history.events import LegEnded, LegStarted, ModelReply, ToolCall
from arena.history.record import History
from arena.scenario.arguments import parse_arguments
from arena.scenario.items import Item
from arena.scenario.placeholders import PLACEHOLDER, draw
from arena.scenario.written import written
from arena.wire.conversation import Call

Steps = list[dict[str, Any]]


class NotReplayable(Exception):
    """Says why."""


def script_from(item: Item, history: History) -> Steps:
    """The model's calls of the item's tools, and each answer as the caller got it.

    A framework's side requests and its way of wrapping an answer are left behind, since the
    scripted model finds the way that each framework asks for.
    """
    if len(item.scripts) > 1 or item.reruns:
        raise NotReplayable("it holds several conversations")
    if any(each.has_client for each in item.features):
        raise NotReplayable("its answers came through a server, which may have reshaped them")
    steps: Steps = []
    turn = 0
    for event in history.events:
        if isinstance(event, LegStarted) and event.cause in ("repeat", "race"):
            raise NotReplayable("its decision is delivered twice, so its replies may be too")
        if isinstance(event, LegStarted):
            turn += event.message is not None
        elif isinstance(event, ModelReply) and not event.faulty:
            if calls := [_scripted(call) for call in event.calls if item.tool(call.name)]:
                steps.append(({"text": event.text} if event.text else {}) | {"calls": calls})
        elif isinstance(event, LegEnded) and event.how == "answer":
            answer = event.answer
            steps.append({"text": answer if isinstance(answer, str) else json.dumps(answer)})
        if item.messages and steps:
            steps[-1].setdefault("turn", turn)
    asked = {call["name"] for step in steps for call in step.get("calls", ())}
    if any(call.name not in asked for call in history.of(ToolCall)):
        raise NotReplayable("the model called its tools from code or prose")
    if not steps:
        raise NotReplayable("the model said nothing")
    return _with_placeholders(steps, history.seed, _random_names(item))


def _scripted(call: Call) -> dict[str, Any]:
    arguments = parse_arguments(call.arguments)
    if arguments is None:
        return {"name": call.name, "raw_arguments": call.arguments}
    return {"name": call.name, "arguments": arguments}


def _random_names(item: Item) -> set[str]:
    return {
        name for kind, name in PLACEHOLDER.findall(records.dumps(written(item))) if kind != "args"
    }


def _with_placeholders(steps: Steps, seed: str, names: Iterable[str]) -> Steps:
    """So that a replay passes only if the framework really hands the model each result."""
    text = json.dumps(steps)
    for name in names:
        text = text.replace(draw(seed, name), f"{{{{seen.{name}}}}}")
    replaced: Steps = json.loads(text)
    return replaced
