"""A run's failed trials, grouped by cause, the worst harm first."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field

from arena.judge.findings import GRAVITY
from arena.run.folder import TrialRecord

_MOST_KEPT = 12


@dataclass(slots=True)
class Failures:
    """Of one cause. Only the first few are kept, so that a run of any size can be summed up."""

    code: str
    harm: str
    count: int = 0
    frameworks: dict[str, None] = field(default_factory=dict)
    examples: list[TrialRecord] = field(default_factory=list)

    @property
    def text(self) -> str:
        """What was seen in the first."""
        return str((self.examples[0].get("findings") or [{}])[0].get("text") or self.reason)

    @property
    def reason(self) -> str:
        return str(self.examples[0]["reason"])


def by_cause(
    lines: Iterable[TrialRecord],
    who: Callable[[TrialRecord], str],
    apart: Callable[[TrialRecord], Hashable],
) -> list[Failures]:
    """Those with one worst finding go together, unless `apart` tells them apart."""
    groups: dict[Hashable, Failures] = {}
    for line in lines:
        worst = (line.get("findings") or [{"code": "", "harm": "conduct"}])[0]
        group = groups.setdefault(
            (worst["code"], apart(line)), Failures(worst["code"], worst["harm"])
        )
        group.count += 1
        group.frameworks[who(line)] = None
        group.examples += [line] * (len(group.examples) < _MOST_KEPT)
    return sorted(groups.values(), key=lambda g: (GRAVITY[g.harm], -g.count, g.code))


def known_cause(line: TrialRecord) -> str:
    return str(line.get("expected", {}).get("reason", ""))
