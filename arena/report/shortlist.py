"""Who meets a list of needs, with which settings, and why each of the others does not."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.report.answers import Contender, Remedy, Results
from arena.report.guarantees import Guarantee
from arena.scenario.profiles import STOCK, TUNED, base_of


@dataclass(frozen=True, slots=True)
class Choice:
    contender: Contender
    needs: Sequence[Guarantee]

    @property
    def profile(self) -> str | None:
        """The least changed one that was seen to meet every need. With none, it is rejected."""
        kept = [self.contender.answers[need.id].kept_under for need in self.needs]
        first, *others = kept or [(STOCK,)]
        return next((each for each in first if all(each in other for other in others)), None)

    @property
    def unmet(self) -> list[Guarantee]:
        """Where each need is met under some profile but none meets all, that is all of them."""
        unmet = [need for need in self.needs if not self.contender.answers[need.id].kept_under]
        return unmet or ([] if self.profile else list(self.needs))

    @property
    def settings(self) -> list[Remedy] | None:
        """None where it takes the whole of `tuned`, for all that is known."""
        answers = (self.contender.answers[need.id] for need in self.needs)
        changed = [each for each in answers if STOCK not in each.kept_under]
        if not all(each.settings for each in changed):
            return None
        return list(dict.fromkeys(remedy for each in changed for remedy in each.settings))

    @property
    def tokens(self) -> float | None:
        known = self.contender.tokens
        return known.get(base_of(self.profile or STOCK), known.get(STOCK, known.get(TUNED)))


def shortlist(results: Results, needs: Sequence[Guarantee]) -> tuple[list[Choice], list[Choice]]:
    """Those that qualify, and the others. Each is in the results' order, with controls last."""
    choices = [Choice(each, needs) for each in sorted(results.contenders, key=lambda c: c.control)]
    return [c for c in choices if c.profile], [c for c in choices if not c.profile]
