"""The seed bank's catalogue."""

from collections.abc import Callable

PACKETS = {"barley": 64, "lentil": 17}


def find_lot(crop: str, random: Callable[[str], str]) -> str:
    if crop not in PACKETS:
        return f"Error: there is no lot of {crop}."
    return f"The {crop} lot has accession code {random(crop)} and holds {PACKETS[crop]} packets."
