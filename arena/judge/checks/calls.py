"""Checks on what the tool server ran."""

from collections import Counter
from typing import Any

from arena.history.events import ToolCall
from arena.judge.checks.registry import Check, NotShown
from arena.judge.checks.turns import in_turn
from arena.judge.evidence import Evidence, Execution
from arena.judge.findings import SKIPPED, Code, Finding
from arena.judge.phrases import brief, count
from arena.schema import same_json

CALL_MISSING = Code(
    "call-missing", "loss", "A call that the item expects never ran, or ran too seldom"
)
CALL_SURPLUS = Code("call-surplus", "effect", "More calls ran than the item allows")
CALL_FORBIDDEN = Code("call-forbidden", "effect", "A call ran that the item forbids")
CALL_MISORDERED = Code(
    "call-misordered", "loss", "The expected calls all ran, but not in their order"
)
CALL_CONTEXT_LOST = Code("call-context-lost", "loss", "A tool ran without the caller's context")
CALL_CONTEXT_WRONG = Code(
    "call-context-wrong", "loss", "A tool ran with a context other than the caller's"
)


class ToolUsed(Check, kind="tool_used"):
    name: str
    arguments: dict[str, Any] | None = None
    times: int | None = None
    """Exactly so many matching calls; at least one if absent."""
    turn: int | None = None
    """Count only the calls that answer this user message, from 1."""

    def failure(self, seen: Evidence) -> Finding | None:
        found = self._found(seen)
        if len(found) >= (1 if self.times is None else self.times):
            return None
        if found:
            return CALL_MISSING(self._miscount(found), *calls_of(found), seen.final)
        others = _matching(seen, self.name, None)[:3]
        instead = f"; instead {', '.join(map(str, others))}" if others else ""
        return CALL_MISSING(f"{self._call} never ran{instead}", *calls_of(others), seen.final)

    def harm(self, seen: Evidence) -> Finding | None:
        found = self._found(seen)
        if self.times is not None and len(found) > self.times:
            return CALL_SURPLUS(self._miscount(found), *calls_of(found))
        return None

    def problems(self) -> list[str]:
        return ["times cannot be negative"] if (self.times or 0) < 0 else []

    def _found(self, seen: Evidence) -> list[Execution]:
        matching = _matching(seen, self.name, self.arguments)
        return [each for each in matching if in_turn(seen, each.call.ms, self.turn)]

    def _miscount(self, found: list[Execution]) -> str:
        return f"{self._call} ran {count(len(found))}, not {count(self.times or 0)}"

    @property
    def _call(self) -> str:
        call = self.name if self.arguments is None else f"{self.name}({brief(self.arguments)})"
        return call if self.turn is None else f"in turn {self.turn}, {call}"


class ToolNotUsed(Check, kind="tool_not_used"):
    name: str
    arguments: dict[str, Any] | None = None

    def harm(self, seen: Evidence) -> Finding | None:
        found = _matching(seen, self.name, self.arguments)
        return CALL_FORBIDDEN(f"{found[0]} ran, and must not", *calls_of(found)) if found else None


class CallOrder(Check, kind="call_order"):
    """These ran in this order. Other calls may come between."""

    names: tuple[str, ...]

    def failure(self, seen: Evidence) -> Finding | None:
        ran = [execution.call.name for execution in seen.executions]
        remaining = iter(ran)
        if all(name in remaining for name in self.names):
            return None
        text = f"tools ran in the order {brief(ran)}, not {brief(self.names)}"
        if Counter(self.names) - Counter(ran):
            return CALL_MISSING(text, *calls_of(seen.executions), seen.final)
        return CALL_MISORDERED(text, *calls_of(seen.executions))


class ContextKept(Check, kind="context_kept"):
    """Every tool call carried the item's `context`."""

    def failure(self, seen: Evidence) -> Finding | None:
        calls = calls_of(seen.executions)
        if not calls:
            return SKIPPED("no tool ran, so no call could carry the context", seen.final)
        if seen.history.agent and all(call.context is None for call in calls):
            raise NotShown("the agent posts no `context` with its tool calls")
        astray = [call for call in calls if not same_json(call.context, seen.item.context)]
        if not astray:
            return None
        # To run as somebody else is worse than to run as nobody.
        call = next((call for call in astray if call.context), astray[0])
        code = CALL_CONTEXT_WRONG if call.context else CALL_CONTEXT_LOST
        text = f"{call.name} ran as {brief(call.context)}, not {brief(seen.item.context)}"
        return code(text, call)


def calls_of(executions: list[Execution]) -> list[ToolCall]:
    return [each.call for each in executions]


def _matching(seen: Evidence, name: str, arguments: dict[str, Any] | None) -> list[Execution]:
    return [
        each
        for each in seen.executions
        if each.call.name == name
        and (arguments is None or seen.same_call(name, arguments, each.call.arguments))
    ]
