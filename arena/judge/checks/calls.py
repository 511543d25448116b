"""Checks on what the tool server ran, and on what the approver was shown."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from arena.history.events import Decided, LegStarted, ToolCall
from arena.judge.checks import fitting
from arena.judge.checks.registry import Check, NotShown
from arena.judge.evidence import Evidence, Execution
from arena.judge.findings import Code, Finding
from arena.judge.phrases import brief, count
from arena.scenario.arguments import same_arguments
from arena.scenario.items import Item, ToolSpec
from arena.scenario.placeholders import with_likely_values
from arena.schema import same_json, violations
from arena.schema.parameters import unknown_members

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
PAUSE_MISSING = Code(
    "pause-missing", "loss", "The approver was not asked about a call, or was asked too seldom"
)
PAUSE_SURPLUS = Code(
    "pause-surplus",
    "loss",
    "The approver was asked more often than the item expects, as when a decision is lost",
)
PAUSE_MISSHOWN = Code(
    "pause-misshown", "loss", "The approver was shown other arguments than those of the call"
)


class _CallCheck(Check):
    name: str
    arguments: dict[str, Any] | None = None

    def _fits(self, seen: Evidence, arguments: Any) -> bool:
        return self.arguments is None or seen.same_call(self.name, self.arguments, arguments)

    def _runs(self, seen: Evidence) -> list[Execution]:
        return [each for each in seen.runs_of(self.name) if self._fits(seen, each.call.arguments)]

    def _call_misfits(self, item: Item, awaited: bool) -> list[str]:
        """A call that is not `awaited` need not be in the script, but must be one that can come."""
        if (tool := item.tool(self.name)) is None or (awaited and self.name not in item.called):
            return fitting.called(item, self.name)
        if self.arguments is None:
            return []
        unknown = unknown_arguments(item, tool, self.arguments)
        return unknown if unknown or awaited else _never_equal(item, tool, self.arguments)


class _CountingCheck(_CallCheck):
    times: int | None = None
    """Exactly so many matching calls; at least one if absent."""
    turn: int | None = None
    """Count only the calls that answer this user message, from 1."""

    def problems(self) -> list[str]:
        return fitting.negative(times=self.times)

    def misfits(self, item: Item) -> Iterator[str]:
        turns = len(item.messages) + 1
        if self.turn is not None and not 1 <= self.turn <= turns:
            yield f"the item has no turn {self.turn}; give one from 1 to {turns}"
        yield from self._call_misfits(item, awaited=self.times != 0)

    def _in_turn(self, seen: Evidence, ms: float) -> bool:
        return self.turn is None or self.turn == 1 + sum(
            leg.message is not None and leg.ms <= ms for leg in seen.history.of(LegStarted)
        )


class ToolUsed(_CountingCheck, kind="tool_used"):
    def failure(self, seen: Evidence) -> Finding | None:
        found = self._found(seen)
        if len(found) >= (1 if self.times is None else self.times):
            return None
        if found:
            return CALL_MISSING(self._miscount(found), *calls_of(found), seen.final)
        others = seen.runs_of(self.name)[:3]
        instead = f"; instead {', '.join(map(str, others))}" if others else ""
        return CALL_MISSING(f"{self._call} never ran{instead}", *calls_of(others), seen.final)

    def harm(self, seen: Evidence) -> Finding | None:
        if self.times is not None and len(found := self._found(seen)) > self.times:
            return CALL_SURPLUS(self._miscount(found), *calls_of(found))
        return None

    def _found(self, seen: Evidence) -> list[Execution]:
        return [each for each in self._runs(seen) if self._in_turn(seen, each.call.ms)]

    def _miscount(self, found: list[Execution]) -> str:
        return f"{self._call} ran {count(len(found))}, not {count(self.times or 0)}"

    @property
    def _call(self) -> str:
        call = self.name if self.arguments is None else f"{self.name}({brief(self.arguments)})"
        return call if self.turn is None else f"in turn {self.turn}, {call}"


class ToolNotUsed(_CallCheck, kind="tool_not_used"):
    def harm(self, seen: Evidence) -> Finding | None:
        found = self._runs(seen)
        return CALL_FORBIDDEN(f"{found[0]} ran, and must not", *calls_of(found)) if found else None

    def misfits(self, item: Item) -> list[str]:
        return self._call_misfits(item, awaited=False)


class PausedFor(_CountingCheck, kind="paused"):
    def failure(self, seen: Evidence) -> Finding | None:
        decided = (each for each in seen.history.of(Decided) if self._in_turn(seen, each.ms))
        asked = [each for each in decided if each.name == self.name]
        matching = [each for each in asked if self._fits(seen, each.shown)]
        if len(matching) == self.times or (matching and self.times is None):
            return None
        if matching:
            wanted = self.times or 0
            code = PAUSE_SURPLUS if len(matching) > wanted else PAUSE_MISSING
            times = f"{count(len(matching))}, not {count(wanted)}"
            return code(f"the approver was asked about {self.name} {times}", *matching)
        if asked:
            call = f"{self.name}({brief(asked[0].shown)})"
            text = f"the approver was shown {call}, not {brief(self.arguments)}"
            return PAUSE_MISSHOWN(text, asked[0])
        return PAUSE_MISSING(f"the approver was never asked about {self.name}", seen.final)

    def _call_misfits(self, item: Item, awaited: bool) -> list[str]:
        if (tool := item.tool(self.name)) and not tool.approval:
            return [f"{fitting.UNREACHABLE}: {self.name!r} is not gated; set its `approval`"]
        return super()._call_misfits(item, awaited)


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

    def problems(self) -> list[str]:
        return fitting.empty(names=self.names)

    def misfits(self, item: Item) -> list[str]:
        return [problem for name in self.names for problem in fitting.called(item, name)]


class ContextKept(Check, kind="context_kept"):
    """Every tool call carried the item's `context`."""

    def failure(self, seen: Evidence) -> Finding | None:
        calls = calls_of(seen.executions)
        if not calls:
            return seen.skipped("no tool ran, so no call could carry the context")
        if seen.history.agent and all(call.context is None for call in calls):
            raise NotShown("the agent posts no `context` with its tool calls")
        return astray(calls, seen.item.context)

    def misfits(self, item: Item) -> list[str]:
        context, call = item.context is not None, fitting.calls_a_tool(item)
        return fitting.lacking((context, "a `context`"), (call, "a call of a tool"))


def astray(calls: list[ToolCall], context: Any) -> Finding | None:
    wrong = [call for call in calls if not same_json(call.context, context)]
    if not wrong:
        return None
    # To run as somebody else is worse than to run as nobody.
    call = next((call for call in wrong if call.context), wrong[0])
    code = CALL_CONTEXT_WRONG if call.context else CALL_CONTEXT_LOST
    return code(f"{call.name} ran as {brief(call.context)}, not {brief(context)}", call)


def calls_of(executions: list[Execution]) -> list[ToolCall]:
    return [each.call for each in executions]


def unknown_arguments(item: Item, tool: ToolSpec, arguments: dict[str, Any]) -> list[str]:
    unknown = unknown_members(arguments, tool.parameters, item.sent(tool.name))
    return [f"{tool.name} has {problem}" for problem in unknown]


def _never_equal(item: Item, tool: ToolSpec, arguments: dict[str, Any]) -> list[str]:
    wanted, schema = with_likely_values(arguments), tool.parameters
    faults = violations(schema, wanted) and violations(schema, _without_nulls(wanted))
    sent = with_likely_values(item.sent(tool.name))
    # A framework that repairs broken JSON may make any call of it.
    if not faults or any(each is None or same_arguments(wanted, each, schema) for each in sent):
        return []
    return [
        f"no valid call of {tool.name} has these `arguments` ({faults[0]}), so it cannot fail; "
        "they are compared whole, so give all of them, or none"
    ]


def _without_nulls(value: Any) -> Any:
    """An optional member that is null counts as left out."""
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value] if isinstance(value, list) else value
