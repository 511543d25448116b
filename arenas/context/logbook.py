"""The logbook: every page is about as long as the next, and has a code of its own."""

from collections.abc import Callable


def read_page(page: int, random: Callable[[str], str]) -> str:
    entry = "Wind from the west, sea moderate, lamp lit at dusk and trimmed at midnight."
    return f"Page {page}. {entry} Its code is {random(f'page{page}')}."
