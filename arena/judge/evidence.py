"""The views of a history that invariants and checks share. Each is built once."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

from arena.history.events import (
    Cancelled,
    Event,
    LegEnded,
    LegStarted,
    ModelReply,
    ModelRequest,
    ToolCall,
    ToolRan,
)
from arena.history.record import History
from arena.history.requests import conversations, text_of
from arena.judge.findings import SKIPPED, Finding
from arena.judge.ledger import LedgerEntry, build_ledger
from arena.judge.phrases import brief
from arena.judge.telling import Telling, tellings
from arena.scenario.arguments import same_arguments
from arena.scenario.items import Item
from arena.scenario.script import SIDE, Step
from arena.wire.conversation import Request

NOT_JSON = object()


@dataclass(frozen=True, slots=True)
class Execution:
    call: ToolCall
    ran: ToolRan

    def __str__(self) -> str:
        return f"{self.call.name}({brief(self.call.arguments)})"


class Evidence:
    def __init__(self, item: Item, history: History) -> None:
        self.item, self.history = item, history
        self.final: LegEnded = history.final()
        self.answered = self.final.how == "answer"
        self.sent, self.replies = history.of(ModelRequest), history.of(ModelReply)
        self.faults = [reply for reply in self.replies if reply.faulty]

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
    def ledger(self) -> list[LedgerEntry]:
        return build_ledger(self.item, self.history, self.requests)

    @cached_property
    def tellings(self) -> dict[LedgerEntry, list[Telling]]:
        return tellings(self.item, self.ledger, self.history, self.requests)

    @cached_property
    def executions(self) -> list[Execution]:
        """The tool bodies that ran, in order. A repeat that a key absorbed is not one."""
        calls = {call.number: call for call in self.history.of(ToolCall)}
        ran = (each for each in self.history.of(ToolRan) if not each.absorbed)
        return [Execution(calls[each.number], each) for each in ran]

    @cached_property
    def requests(self) -> dict[int, Request]:
        """By number, those that were `sent` and could be read."""
        return conversations(self.history)

    @cached_property
    def texts(self) -> dict[int, str]:
        """All that the model could read in each of the `requests`."""
        return {number: text_of(request) for number, request in self.requests.items()}

    @property
    def last_request_text(self) -> str:
        return self.texts[max(self.texts)] if self.texts else ""

    @property
    def first_request(self) -> ModelRequest:
        """Like `last_request`, only for a run that `unasked` has let through."""
        return self.sent_as(min(self.requests))

    @property
    def last_request(self) -> ModelRequest:
        return self.sent_as(max(self.requests))

    def sent_as(self, number: int) -> ModelRequest:
        return next(each for each in self.sent if each.number == number)

    def skipped(self, why: str) -> Finding:
        return SKIPPED(why, self.final)

    def unasked(self) -> Finding | None:
        """What was never sent holds nothing forbidden, and lacks nothing in particular."""
        if self.requests:
            return None
        if self.sent:
            return SKIPPED("the model could read none of the requests", *self.sent)
        return self.skipped("the model was never asked")

    @cached_property
    def task_replies(self) -> list[ModelReply]:
        """Without those to a memory's own requests, or to a decision that was delivered again."""
        return [r for r in self.replies if r.script != SIDE and not self.in_repeat(r)]

    @cached_property
    def at_step_limit(self) -> bool:
        return self.uses_last_step(self.final)

    def uses_last_step(self, event: ModelReply | LegEnded) -> bool:
        """Whether its leg had by then made as many requests as the step limit allows."""
        history, limit = self.history, self.item.limits.steps or self.item.limits.model_calls
        earlier = (each for each in self.sent if history.place(each) < history.place(event))
        own = (history.leg_of(each) is history.leg_of(event) for each in earlier)
        return len(self.sent) >= limit and sum(own) >= limit

    def in_repeat(self, event: ModelRequest | ModelReply) -> bool:
        leg = self.history.leg_of(event)
        return leg is not None and leg.cause == "repeat"

    def was_cancelled(self, event: Event) -> bool:
        """Whether its leg was."""
        leg_of = self.history.leg_of
        return any(leg_of(each) is leg_of(event) for each in self.history.of(Cancelled))

    def until_next_reply(self, reply: ModelReply) -> Iterator[Event]:
        """All that happened while its calls were the model's last word, in whichever legs."""
        later = self.history.events[self.history.place(reply) + 1 :]
        return takewhile(lambda each: not isinstance(each, ModelReply), later)

    def was_called_off(self, reply: ModelReply) -> bool:
        """Whether a cancel met its calls, perhaps only after a pause."""
        met = any(isinstance(each, Cancelled) for each in self.until_next_reply(reply))
        return met or self.was_cancelled(reply)

    def was_given_up(self, event: Event) -> bool:
        """Its leg was cancelled or failed, and the user wrote again. Such a turn may be dropped."""
        leg, ends = self.history.leg_of(event), self.history.of(LegEnded)
        failed = any(e.how == "error" and self.history.leg_of(e) is leg for e in ends[:-1])
        return self.was_cancelled(event) or (failed and leg not in self.legs("race", "repeat"))

    @cached_property
    def side_requests(self) -> set[int]:
        """The numbers of those that a framework made for itself, as for a summary."""
        return {reply.number for reply in self.replies if reply.script == SIDE}

    def told_of(self, entry: LedgerEntry) -> list[Telling]:
        """In the conversation that made the call."""
        script = entry.replies[0].script
        others = {reply.number for reply in self.replies if reply.step and reply.script != script}
        if len(self.item.scripts) > 1:  # Only its reply says whose a request was.
            others |= self.requests.keys() - {reply.number for reply in self.replies}
        others |= self.side_requests if script != SIDE else set()
        return [
            each
            for each in self.tellings[entry]
            if each.request.number not in others and not self.in_repeat(each.request)
        ]

    def runs_of(self, name: str) -> list[Execution]:
        return [each for each in self.executions if each.call.name == name]

    def legs(self, *causes: str) -> list[LegStarted]:
        return [leg for leg in self.history.of(LegStarted) if leg.cause in causes]

    def step_of(self, reply: ModelReply) -> Step | None:
        return self.item.step(reply.script, reply.step)

    def first_holding(self, value: str) -> int | None:
        return first_holding(self.sent, value)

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


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")
