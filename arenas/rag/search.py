"""Okapi BM25 over the handbook.

A passage's citation key is drawn for the trial, so only a search can reveal it.
"""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Callable
from pathlib import Path

SATURATION = 1.2
LENGTH_WEIGHT = 0.75
DEFAULT_LIMIT = 3
MAX_LIMIT = 8


def words(text: str) -> list[str]:
    """Lower case and without a final s, so that a plural finds its singular."""
    return [word.removesuffix("s") or word for word in re.findall(r"\w+", text.casefold())]


PASSAGES: dict[str, str] = tomllib.loads(
    Path(__file__).with_name("passages.toml").read_text(encoding="utf-8")
)
_COUNTS = {name: Counter(words(text)) for name, text in PASSAGES.items()}
_PASSAGES_WITH = Counter(word for counts in _COUNTS.values() for word in counts)
_MEAN_LENGTH = sum(counts.total() for counts in _COUNTS.values()) / len(_COUNTS)


def score(query: str, name: str) -> float:
    counts = _COUNTS[name]
    damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * counts.total() / _MEAN_LENGTH)
    total = 0.0
    for word in words(query):
        holders = _PASSAGES_WITH[word]
        rarity = math.log(1 + (len(PASSAGES) - holders + 0.5) / (holders + 0.5))
        total += rarity * counts[word] * (SATURATION + 1) / (counts[word] + damping)
    return total


def ranked(query: str) -> list[str]:
    """The names of the passages that share a word with the query, best first."""
    scores = {name: score(query, name) for name in PASSAGES}
    return sorted((name for name in scores if scores[name] > 0), key=lambda name: -scores[name])


def search(query: str, random: Callable[[str], str], limit: int | None = None) -> str:
    count = DEFAULT_LIMIT if limit is None else min(max(int(limit), 1), MAX_LIMIT)
    hits = [f"[ref:{random(name)}] {PASSAGES[name]}" for name in ranked(query)[:count]]
    return "\n".join([f"Handbook edition {random('edition')}", *(hits or ["No passage matches."])])
