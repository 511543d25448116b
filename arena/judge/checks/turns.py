"""Which of the user's messages an event answers."""

from arena.history.events import LegStarted
from arena.judge.evidence import Evidence


def in_turn(seen: Evidence, ms: float, turn: int | None) -> bool:
    """Turns count from 1, which is the item's `input`. None stands for any."""
    sent = (leg for leg in seen.history.of(LegStarted) if leg.message is not None and leg.ms <= ms)
    return turn in (None, 1 + sum(1 for _ in sent))
