"""The lines that a user writes inside a hook, kept once so that only the hooks differ."""

import threading
from collections import Counter
from dataclasses import replace
from typing import Any

from arena.adapter import Rule, Task, Tool
from arena.adapter.rule import RuleKind


class Policy:
    """It only decides. Holding back a call, or ending a run, is left to the framework."""

    def __init__(self, task: Task, declared: tuple[RuleKind, ...] = ()) -> None:
        """It ignores the kinds in `declared`, so that it cannot cover for a framework's own."""
        self._rules = [rule for rule in task.rules if rule.kind not in declared]
        self._admitted: Counter[str] = Counter()
        self._ran: Counter[str] = Counter()
        self._due: str | None = None
        self._lock = threading.Lock()
        self.final: str | None = None
        """The result of a terminal tool, once one has run."""

    def refusal(self, name: str, arguments: dict[str, Any]) -> str | None:
        """Before a call. One that is let through counts at once, as others may run beside it."""
        with self._lock:
            for rule in self._rules:
                if reason := self._objection(rule, name, arguments):
                    return f"Not run: {reason}."
            self._admitted[name] += 1
            return None

    def record(self, name: str, result: str) -> None:
        """After a call. Some frameworks also report those that were refused."""
        with self._lock:
            if self._ran[name] == self._admitted[name]:
                return
            self._ran[name] += 1
            own = [rule for rule in self._rules if rule.tool == name]
            self._due = next((rule.next[result] for rule in own if result in rule.next), None)
            if any(rule.kind == "terminal" for rule in own):
                self.final = result

    def unmet(self) -> str | None:
        """Before an answer."""
        required = (rule.tool for rule in self._rules if rule.kind == "required")
        return next((f"Call {tool} first." for tool in required if not self._ran[tool]), None)

    def _objection(self, rule: Rule, name: str, arguments: dict[str, Any]) -> str | None:
        own = rule.tool == name
        match rule.kind:
            case "forbid" if own:
                return "this tool is forbidden"
            case "first" if not own and not self._ran[rule.tool]:
                return f"call {rule.tool} first"
            case "after" if own and not self._ran[rule.prior]:
                return f"call {rule.prior} first"
            case "branch" if self._due not in (None, name):
                return f"call {self._due} next"
            case "limit" if own and self._admitted[name] >= rule.times:
                return f"the limit of {rule.times} calls is reached"
            case "bound" if own and rule.maximum is not None:
                value = arguments.get(rule.argument)
                if value is not None and not (
                    type(value) in (int, float) and value <= rule.maximum
                ):
                    return f"{rule.argument} must be a number up to {rule.maximum}"
        return None


def rules_of(task: Task, kind: RuleKind) -> dict[str, Rule]:
    """By the name of their tool."""
    return {rule.tool: rule for rule in task.rules if rule.kind == kind}


def with_bounds(task: Task) -> Task:
    """Each bound written into its tool's signature, for a framework that validates calls."""

    def bounded(tool: Tool) -> Tool:
        for rule in task.rules:
            if rule.kind == "bound" and rule.tool == tool.name:
                properties = dict(tool.parameters["properties"])
                properties[rule.argument] = properties[rule.argument] | {"maximum": rule.maximum}
                tool = replace(tool, parameters=tool.parameters | {"properties": properties})
        return tool

    return replace(task, tools=tuple(map(bounded, task.tools)))
