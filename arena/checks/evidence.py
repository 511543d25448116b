"""The views of a history that checks share."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from arena.history.events import LegEnded, ModelReply, ModelRequest, ToolCall, ToolRan, ToolReturned
from arena.history.record import History
from arena.history.requests import conversations, text_of
from arena.spec.arguments import same_arguments
from arena.spec.items import Item
from arena.wire.conversation import Request

NOT_JSON = object()


@dataclass(frozen=True, slots=True)
class Execution:
    call: ToolCall
    ran: ToolRan
    returned: bool

    def __str__(self) -> str:
        return f"{self.call.name}({brief(self.call.arguments)})"


class Evidence:
    def __init__(self, item: Item, history: History) -> None:
        self.item, self.history = item, history
        self.final: LegEnded = history.final()
        self.replies = history.of(ModelReply)

    @cached_property
    def answer(self) -> str:
        return answer_text(self.final.answer)

    @cached_property
    def answer_json(self) -> Any:
        """The answer as data, or NOT_JSON."""
        if not isinstance(self.final.answer, str):
            return NOT_JSON if self.final.answer is None else self.final.answer
        try:
            return json.loads(self.final.answer, parse_constant=_refuse_constant)
        except (ValueError, RecursionError):
            return NOT_JSON

    @cached_property
    def executions(self) -> list[Execution]:
        """The tool bodies that ran, in order. A repeat that a key absorbed is not one."""
        calls = {call.number: call for call in self.history.of(ToolCall)}
        returned = {event.number for event in self.history.of(ToolReturned)}
        ran = (each for each in self.history.of(ToolRan) if not each.absorbed)
        return [Execution(calls[each.number], each, each.number in returned) for each in ran]

    @cached_property
    def requests(self) -> dict[int, Request]:
        return conversations(self.history)

    @cached_property
    def last_request_text(self) -> str:
        return text_of(self.requests[max(self.requests)]) if self.requests else ""

    def first_holding(self, value: str) -> int | None:
        return first_holding(self.history.of(ModelRequest), value)

    def same_call(self, name: str, wanted: Any, got: Any) -> bool:
        tool = self.item.tool(name)
        return same_arguments(wanted, got, tool.parameters if tool else {})


def first_holding(requests: list[ModelRequest], value: str) -> int | None:
    """The request's number. By the bytes sent, so that a tool's description counts too."""
    return next((each.number for each in requests if value in each.body), None)


def answer_text(answer: Any) -> str:
    if answer is None or isinstance(answer, str):
        return answer or ""
    return json.dumps(answer, ensure_ascii=False)


def brief(value: Any, limit: int = 160) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= limit else text[: limit - 3] + "..."


def count(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number} times")


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")
