"""A cause is a finding's code, with the ingredients that its smallest scenario still needs."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from arena.explore.bench import UNJUDGED, Played
from arena.explore.ingredients import SETTINGS, Scenario
from arena.judge.findings import GRAVITY, HARMS, PROVEN
from arena.judge.verdict import codes

Status = Literal["new", "unconfirmed", "known", "ours", "error", "unsupported"]
"""`unconfirmed` did not show again in a fresh process. `ours` fails the careful control too."""


@dataclass(eq=False, slots=True)
class Cause:
    code: str
    """Or `error` or `unsupported`, which are shrunk only so that the search can avoid them."""
    scenario: Scenario
    status: Status
    played: Played
    reason: str = ""
    """Of the known failure, or why the control failed."""
    varies: bool = False
    first: int = 0
    """The number of the first scenario that showed it."""
    seen: int = 0
    forms: set[Scenario] = field(default_factory=set)
    """Every scenario that holds one of these is expected to show it."""
    settings: set[str] = field(default_factory=set)
    """Those under which it has shown, so that they are no cure."""
    behind_a_gate: "Cause | None" = None
    """The same harm with every call approved, where this cause has no approval."""

    def is_in(self, scenario: Scenario) -> bool:
        return any(form <= scenario for form in self.forms)

    def note(self, scenario: Scenario) -> None:
        self.seen += 1
        self.settings |= scenario & SETTINGS


def is_spent(causes: Iterable[Cause], scenario: Scenario) -> bool:
    settings = scenario & SETTINGS
    return any(cause.is_in(scenario) and settings <= cause.settings for cause in causes)


def explain(
    causes: Iterable[Cause], scenario: Scenario, signs: Sequence[str]
) -> tuple[list[Cause], frozenset[str]]:
    """The causes that show in a failure, and the codes of which a shrink must keep one.

    One fault often brings several findings, and loses some as it shrinks. So only proven harm is
    followed for itself, and beside a cause only that or a worse harm is another matter.
    """
    shown = [cause for cause in causes if cause.code in signs and cause.is_in(scenario)]
    told = {sign for cause in shown for sign in (cause.code, *cause.played.signs)}
    left = [sign for sign in signs if sign not in told]
    if proven := [sign for sign in left if is_proven(sign)]:
        return shown, frozenset(proven[:1])
    least = min((gravity(cause.code) for cause in shown), default=math.inf)
    return shown, frozenset(sign for sign in left if gravity(sign) < least)


def gravity(code: str) -> int:
    """Lowest for the worst. That a scenario was skipped follows from any other fault."""
    if code in UNJUDGED or codes()[code].harm == "skipped":
        return len(HARMS)
    return GRAVITY[codes()[code].harm]


def is_proven(code: str) -> bool:
    return code not in UNJUDGED and codes()[code].harm in PROVEN
