"""What the replay server saw."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass
class Exchange:
    """A request to the model, and the entry of `replies` that answered it."""

    at: float
    request: Json
    text: str
    """Everything in the conversation that a model could read."""
    reply: Json = field(default_factory=dict)


@dataclass
class Seen:
    scenario: Json
    exchanges: list[Exchange] = field(default_factory=list)
    calls: list[Json] = field(default_factory=list)
    """The tool calls that ran."""
    approved: list[Json] = field(default_factory=list)
    turn: int = 1
    ending: Json = field(default_factory=dict)
    usage: list[Json] = field(default_factory=list)

    def tool(self, name: str) -> Json:
        tools: list[Json] = self.scenario["task"]["tools"]
        return next(tool for tool in tools if tool["name"] == name)


def walk(value: Any) -> Iterator[Any]:
    yield value
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from walk(member)


def call_ids(request: Json) -> tuple[list[str], list[str]]:
    """The ids of the tool calls in a request, and those of the results."""
    calls, results = [], []
    for part in walk(request.get("messages") or request.get("input")):
        kind = (part.get("type") or part.get("role")) if isinstance(part, dict) else None
        if kind in ("function", "function_call", "tool_use"):
            calls.append(str(part.get("call_id", part.get("id"))))
        elif kind in ("tool", "function_call_output", "tool_result"):
            results.append(
                str(part.get("tool_call_id", part.get("tool_use_id", part.get("call_id"))))
            )
    return calls, results
