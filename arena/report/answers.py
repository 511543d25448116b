"""For each framework and guarantee: yes, yes with a setting, no, or not measured.

The terminal, the chart, the report, the docs and `choose` all show these, and work out none.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from arena.report.guarantees import Assessment, Guarantee, assess, guarantees, trials_of
from arena.report.scorecard import grouped, passed_by_stopping
from arena.report.text import clipped
from arena.run.folder import TrialRecord
from arena.scenario.profiles import STOCK, TUNED, added_by, extent

Status = Literal["yes", "yes with a setting", "no", "not measured"]
WITH: Status = "yes with a setting"
_LONGEST_WHY = 400


@dataclass(frozen=True, slots=True)
class Evidence:
    """Which trial of the framework shows it."""

    profile: str
    arena: str
    item: str
    wire: str
    repeat: int = 1

    @classmethod
    def of(cls, line: TrialRecord | None) -> Self | None:
        names = ("profile", "arena", "item", "wire", "repeat")
        return cls(*(line[name] for name in names)) if line else None


@dataclass(frozen=True, slots=True)
class Remedy:
    """A setting that was measured to be enough, with any that it works only beside."""

    id: str
    name: str
    reason: str
    beside: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Answer:
    status: Status
    why: str
    evidence: Evidence | None = None
    kept_under: tuple[str, ...] = ()
    """The profiles, the least changed first."""
    settings: tuple[Remedy, ...] = ()
    """Empty, where it takes a setting, means that only the whole of `tuned` was measured."""
    without: Evidence | None = None
    why_without: str = ""
    """What happens under stock, where it takes a setting."""
    lacks: bool = False
    """It is a no because the framework has no such feature."""
    by_the_adapter: bool = False
    counts: dict[str, int] = field(default_factory=dict)
    """Of the trials under the profile that decides it."""
    stock_only: bool = False
    """It is a no under stock, and the settings that were tried were not measured in full."""

    @property
    def setting_words(self) -> str:
        return " and ".join(each.name for each in self.settings) or "its tuned settings"

    @property
    def words(self) -> str:
        text = f"yes, with {self.setting_words}" if self.status == WITH else self.status
        text += " (lacks it)" * self.lacks + " (as it comes)" * self.stock_only
        return text + " †" * self.by_the_adapter


@dataclass(frozen=True, slots=True)
class Contender:
    """A framework at one version, and on one wire where the run has several."""

    key: str
    framework: str
    version: str
    wire: str
    answers: dict[str, Answer]
    control: bool = False
    tokens: dict[str, float] = field(default_factory=dict)
    """Its ratio to baseline's on plain tool use, by profile."""

    @property
    def label(self) -> str:
        wire = f" ({self.wire})" * self.key.endswith(f"@{self.wire}")
        return f"{self.framework} {self.version}".strip() + wire


@dataclass(frozen=True, slots=True)
class Results:
    date: str
    mode: str
    profiles: tuple[str, ...]
    contenders: tuple[Contender, ...]
    streamed: bool = False

    def measured(self) -> list[Guarantee]:
        """Those that have an answer for anybody."""
        return [
            each
            for each in guarantees()
            if any(row.answers[each.id].status != "not measured" for row in self.contenders)
        ]

    def leading(self, most: int = 6) -> list[Guarantee]:
        return sorted(self.measured(), key=lambda each: not each.headline)[:most]

    @property
    def circumstances(self) -> str:
        model = "a scripted model" if self.mode == "mock" else "a live model"
        only = ", under stock settings only" * (self.profiles == (STOCK,))
        return f"against {model}{', streamed' * self.streamed} on {self.date}{only}"


def answer(
    guarantee: Guarantee,
    lines: list[TrialRecord],
    settings: Sequence[Mapping[str, Any]],
    tokens: Mapping[str, float],
) -> Answer:
    """`lines` are one contender's, and `settings` those of its manifest."""
    trials = grouped(trials_of(guarantee, lines), lambda line: line["profile"])
    found = {
        profile: assess(guarantee, trials[profile], tokens.get(profile))
        for profile in sorted(trials or [STOCK], key=extent)
    }
    kept = tuple(profile for profile, each in found.items() if each.status == "met")
    profile = kept[0] if kept else _most_telling(found)
    deciding = found[profile]
    status: Status = "yes" if profile == STOCK else WITH
    if not kept:
        status = "not measured" if deciding.status == "not measured" else "no"
    stock = found.get(STOCK) if status == WITH else None
    broken = stock.evidence if stock and stock.status != "not measured" else None
    unsettled = any(each.status == "not measured" for each in found.values())
    return Answer(
        status,
        clipped(deciding.why, _LONGEST_WHY),
        Evidence.of(_mended(broken, trials[profile]) or deciding.evidence),
        kept,
        remedies(settings, added_by(profile)) if kept else (),
        Evidence.of(broken),
        clipped(stock.why, _LONGEST_WHY) if stock and broken else "",
        deciding.status == "unsupported",
        deciding.by_the_adapter,
        _counts(trials[profile]),
        stock_only=unsettled and (profile, deciding.status) == (STOCK, "failed"),
    )


def remedies(settings: Sequence[Mapping[str, Any]], ids: Sequence[str]) -> tuple[Remedy, ...]:
    by_id = grouped(settings, lambda setting: str(setting.get("id")))
    return tuple(
        Remedy(key, first["name"], first["reason"], tuple(each["name"] for each in rest))
        for key, (first, *rest) in by_id.items()
        if key in ids
    )


def _mended(broken: TrialRecord | None, lines: list[TrialRecord]) -> TrialRecord | None:
    """The same item with the setting on, which shows what the setting does."""
    passed = (line for line in lines if line["verdict"] == "pass")
    item = broken and (broken["arena"], broken["item"])
    return next((line for line in passed if (line["arena"], line["item"]) == item), None)


def _most_telling(found: Mapping[str, Assessment]) -> str:
    """A failure that tuning does not mend says more than one under stock."""
    order = ("failed", "unsupported", "not measured")
    return min(found, key=lambda each: (order.index(found[each].status), each != TUNED))


def _counts(lines: list[TrialRecord]) -> dict[str, int]:
    def kind(line: TrialRecord) -> str:
        if line["verdict"] == "pass":
            return "passed by a stop" if passed_by_stopping(line) else "passed"
        if line["verdict"] == "fail":
            return "failed silently" if line["silently_wrong"] else "failed loudly"
        return str(line["verdict"])

    return dict(sorted(Counter(map(kind, lines)).items(), reverse=True))
