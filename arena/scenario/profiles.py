"""A profile is `stock`, `tuned`, or stock with some of the tuned settings, as in `stock+sync`."""

from collections.abc import Iterable

STOCK, TUNED = PROFILES = ("stock", "tuned")


def base_of(profile: str) -> str:
    return profile.partition("+")[0]


def added_by(profile: str) -> tuple[str, ...]:
    """The ids of the settings that it adds to stock."""
    return tuple(profile.split("+")[1:])


def stock_with(ids: Iterable[str]) -> str:
    return "+".join([STOCK, *sorted(set(ids))])


def extent(profile: str) -> tuple[bool, int, str]:
    """Lowest for the profile that changes least."""
    return profile == TUNED, len(added_by(profile)), profile
