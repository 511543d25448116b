"""The tools whose results a template cannot give."""

from collections.abc import Callable
from typing import Any

Random = Callable[[str], str]


def inventory(rows: int, random: Random) -> str:
    """Fifty bytes a row, with the code in the last."""
    lines = (
        f"Row {row:04}: crate {row * 7919 % 10007:05}, dry, sealed and weighed."
        for row in range(rows)
    )
    return "\n".join([*lines, f"The code is {random('code')}."])


def open_locker(locker: str, random: Random) -> str:
    return f"Locker {locker} holds the code {random(locker)}."


def next_ticket(desk: str, state: dict[str, Any], random: Random) -> str:
    state["tickets"] = state.get("tickets", 0) + 1
    return f"The ticket for the {desk} desk has the code {random(str(state['tickets']))}."
