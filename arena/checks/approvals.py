"""Checks on what the approver was shown."""

from dataclasses import dataclass
from typing import Any

from arena.checks.evidence import Evidence, brief, count
from arena.checks.registry import Check
from arena.checks.turns import in_turn
from arena.history.events import Decided


@dataclass(frozen=True)
class PausedFor(Check, kind="paused"):
    name: str
    arguments: dict[str, Any] | None = None
    times: int | None = None
    turn: int | None = None

    def failure(self, seen: Evidence) -> str | None:
        decided = (each for each in seen.history.of(Decided) if in_turn(seen, each.ms, self.turn))
        shown = [each.shown for each in decided if each.name == self.name]
        fitting = sum(
            self.arguments is None or seen.same_call(self.name, self.arguments, arguments)
            for arguments in shown
        )
        if fitting == self.times or (fitting and self.times is None):
            return None
        if fitting:
            wanted = count(self.times or 0)
            return f"the approver was asked about {self.name} {count(fitting)}, not {wanted}"
        if shown:
            call = f"{self.name}({brief(shown[0])})"
            return f"the approver was shown {call}, not {brief(self.arguments)}"
        return f"the approver was never asked about {self.name}"
