"""The search for the release at which a verdict changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class VerdictChange:
    last_old: str
    first_new: str
    untested: tuple[str, ...]
    """Releases between the two that could not be judged. The change may be in any of them."""


def find_turn(versions: Sequence[str], is_new: Callable[[str], bool | None]) -> VerdictChange:
    """The first version has the old verdict and the last the new. None skips a release."""
    low, high = 0, len(versions) - 1
    skipped: set[int] = set()
    while candidates := [place for place in range(low + 1, high) if place not in skipped]:
        middle = candidates[len(candidates) // 2]
        match is_new(versions[middle]):
            case None:
                skipped.add(middle)
            case True:
                high = middle
            case False:
                low = middle
    return VerdictChange(versions[low], versions[high], tuple(versions[low + 1 : high]))
