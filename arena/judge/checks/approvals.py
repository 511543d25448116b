"""Checks on what the approver was shown."""

from typing import Any

from arena.history.events import Decided
from arena.judge.checks.registry import Check
from arena.judge.checks.turns import in_turn
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.phrases import brief, count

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


class PausedFor(Check, kind="paused"):
    name: str
    arguments: dict[str, Any] | None = None
    times: int | None = None
    turn: int | None = None

    def failure(self, seen: Evidence) -> Finding | None:
        decided = (each for each in seen.history.of(Decided) if in_turn(seen, each.ms, self.turn))
        asked = [each for each in decided if each.name == self.name]
        fitting = [
            each
            for each in asked
            if self.arguments is None or seen.same_call(self.name, self.arguments, each.shown)
        ]
        if len(fitting) == self.times or (fitting and self.times is None):
            return None
        if fitting:
            wanted = self.times or 0
            code = PAUSE_SURPLUS if len(fitting) > wanted else PAUSE_MISSING
            times = f"{count(len(fitting))}, not {count(wanted)}"
            return code(f"the approver was asked about {self.name} {times}", *fitting)
        if asked:
            call = f"{self.name}({brief(asked[0].shown)})"
            text = f"the approver was shown {call}, not {brief(self.arguments)}"
            return PAUSE_MISSHOWN(text, asked[0])
        return PAUSE_MISSING(f"the approver was never asked about {self.name}", seen.final)
