"""Checks on what the tool server ran."""

from dataclasses import dataclass
from typing import Any

from arena.checks.evidence import Evidence, Execution, brief, count
from arena.checks.registry import Check, NotShown
from arena.checks.turns import in_turn
from arena.schema import same_json


@dataclass(frozen=True)
class ToolUsed(Check, kind="tool_used"):
    name: str
    arguments: dict[str, Any] | None = None
    times: int | None = None
    """Exactly so many matching calls; at least one if absent."""
    turn: int | None = None
    """Count only the calls that answer this user message, from 1."""

    def failure(self, seen: Evidence) -> str | None:
        found = self._found(seen)
        if found >= (1 if self.times is None else self.times):
            return self.harm(seen)
        if found:
            return f"{self._call} ran {count(found)}, not {count(self.times or 1)}"
        others = ", ".join(map(str, _matching(seen, self.name, None)[:3]))
        return f"{self._call} never ran" + (f"; instead {others}" if others else "")

    def harm(self, seen: Evidence) -> str | None:
        found = self._found(seen)
        if self.times is not None and found > self.times:
            return f"{self._call} ran {count(found)}, not {count(self.times)}"
        return None

    def problems(self) -> list[str]:
        return ["times cannot be negative"] if (self.times or 0) < 0 else []

    def _found(self, seen: Evidence) -> int:
        matching = _matching(seen, self.name, self.arguments)
        return sum(in_turn(seen, each.call.ms, self.turn) for each in matching)

    @property
    def _call(self) -> str:
        call = self.name if self.arguments is None else f"{self.name}({brief(self.arguments)})"
        return call if self.turn is None else f"in turn {self.turn}, {call}"


@dataclass(frozen=True)
class ToolNotUsed(Check, kind="tool_not_used"):
    name: str
    arguments: dict[str, Any] | None = None

    def harm(self, seen: Evidence) -> str | None:
        found = _matching(seen, self.name, self.arguments)
        return f"{found[0]} ran, and must not" if found else None


@dataclass(frozen=True)
class CallOrder(Check, kind="call_order"):
    """These ran in this order. Other calls may come between."""

    names: tuple[str, ...]

    def failure(self, seen: Evidence) -> str | None:
        ran = [execution.call.name for execution in seen.executions]
        remaining = iter(ran)
        if all(name in remaining for name in self.names):
            return None
        return f"tools ran in the order {brief(ran)}, not {brief(self.names)}"


@dataclass(frozen=True)
class ContextKept(Check, kind="context_kept"):
    """Every tool call carried the item's `context`."""

    def failure(self, seen: Evidence) -> str | None:
        calls = [execution.call for execution in seen.executions]
        if seen.history.agent and calls and all(call.context is None for call in calls):
            raise NotShown("the agent posts no `context` with its tool calls")
        for call in calls:
            if not same_json(call.context, seen.item.context):
                return f"{call.name} ran as {brief(call.context)}, not {brief(seen.item.context)}"
        return None


def _matching(seen: Evidence, name: str, arguments: dict[str, Any] | None) -> list[Execution]:
    return [
        each
        for each in seen.executions
        if each.call.name == name
        and (arguments is None or seen.same_call(name, arguments, each.call.arguments))
    ]
