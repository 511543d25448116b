"""`{{args.NAME}}`, `{{random.NAME}}` and `{{seen.NAME}}`. All other text is literal."""

import hashlib
import re
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

PLACEHOLDER = re.compile(r"\{\{(args|random|seen)\.([\w-]+)\}\}")
MISSING = "MISSING"
_LETTERS, _DIGITS = "BCDFGHJKLMNPQRTVWXZ", "2346789"
DRAWN = f"[{_LETTERS}][{_LETTERS}][{_DIGITS}]" * 3 + f"[{_LETTERS}]"
"""A pattern for whatever `draw` gives. Spelt out, since `re` then finds it far faster."""


def fill(value: Any, sources: Mapping[str, Callable[[str], str]]) -> Any:
    """Replace placeholders in every string of `value`, in one pass: what is put in stays text."""

    def replacement(match: re.Match[str]) -> str:
        return sources[match[1]](match[2]) if match[1] in sources else match[0]

    if isinstance(value, str):
        return PLACEHOLDER.sub(replacement, value) if "{{" in value else value
    if isinstance(value, dict):
        return {key: fill(member, sources) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [fill(member, sources) for member in value]
    return value


def fill_random(value: Any, seed: str) -> Any:
    return fill(value, {"random": partial(draw, seed)})


def as_seen(steps: Any) -> Any:
    """For steps made from an item's own keys: the model can pass on only what it has been told."""
    return fill(steps, {"random": lambda name: f"{{{{seen.{name}}}}}"})


def with_likely_values(value: Any) -> Any:
    """As some trial would have it, for holding it to a schema before any has run."""
    return fill(value, dict.fromkeys(("random", "seen"), partial(draw, "")))


@lru_cache(maxsize=1024)
def draw(seed: str, name: str) -> str:
    """A trial's random value. It can spell no word and hold no number that a check looks for."""
    digest = hashlib.blake2b(f"{seed}/{name}".encode(errors="replace"), digest_size=10).digest()
    alphabets = (_DIGITS if place % 3 == 2 else _LETTERS for place in range(len(digest)))
    return "".join(each[byte % len(each)] for each, byte in zip(alphabets, digest, strict=True))
