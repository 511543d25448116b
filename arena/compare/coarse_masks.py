"""Hides whatever looks like an id, a clock or a place, whoever wrote it.

Snapshots with no `masks` were written with these, so the patterns must stay as they are.
"""

import re

from arena.scenario.placeholders import DRAWN

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_DAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?(?: ?(?:Z|[A-Z]{3,4}\b))?(?:[+-]\d\d:?\d\d)?"
_ROOTS = "tmp|var|private|home|Users|root|opt|usr|mnt|run"
_MASKS = {
    "address": r"(?:127\.0\.0\.1|localhost):\d+",
    "path": rf"(?:(?<![\w/.>])|(?<=\\n)|(?<=file://))/(?:(?:{_ROOTS})/|(?:[\w.@+-]+/)+(?=arena-|envs/))[\w./@+-]*[\w/]",
    "id": (
        r"[0-9a-fA-F]{8}(?:[-_][0-9a-fA-F]{4}){3}[-_][0-9a-fA-F]{12}"
        r"|(?<![0-9a-f])(?=\d*[a-f]|\d{16}(?!\d)|\d{24})[0-9a-f]{16,}"
        r"|\b0x[0-9a-f]{6,}|(?<=Chunk ID: )[0-9a-f]{6}"
        r"|(?<=\.\.\.)[0-9a-f-]{4,}\b|(?<![0-9a-z])[0-9a-f-]{4,}(?=\.\.\.)"  # Cut short.
        r"|\b(?:call|toolu|tooluse|msg|resp|run|req)[-_](?=[\w-]*[\dA-Z])[\w-]{8,}"
    ),
    "random": rf"{DRAWN}|(?<=terms = \[)\d+, \d+|(?<=sum=)\d+",
    "time": (
        rf"{_DAY}(?:\d{{4}}-\d\d-\d\d|{_MONTH} \d\d?,? \d{{4}}|\d\d? {_MONTH} \d{{4}})"
        rf"(?:(?:T|,? | at ){_CLOCK})?"
        r"|\b\d\d:\d\d:\d\d(?:\.\d+)?|\b(?:1[6-9]|2[01])\d{8}(?:\d{3}|\.\d+)?\b"
    ),
    "modules": r"(?:(?<=imports are: )|(?<=python libraries: ))\[[\w', .]*\]",  # From a set.
    "count": r"\b\d[\d,]{3,}(?= tokens)",  # It moves with the length of ids and paths.
    # A note's rank falls with its age, so the clock picks among notes that are equally near.
    "note": r"\(score=\d\.\d+\) The [\w ]{1,200} of this user",
    "duration": r"\b\d+\.\d+ ?(?:ms|s|secs?|seconds?)\b",
}
_ANY = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _MASKS.items()))


def coarsely_masked(text: str) -> str:
    return _ANY.sub(lambda match: f"<{match.lastgroup}>", text)


def coarsened(line: str) -> str:
    """A snapshot's line, however it was masked, as near as can be to what these masks leave."""
    line = re.sub(r"<(?:folder|home|tmp|path)>(?:(?:[\w./@+-]|<\w+>)*[\w/>])?", "<path>", line)
    line = re.sub(rf"<time>(?:T|,? | at ){_CLOCK}", "<time>", line)
    return coarsely_masked(re.sub(r"\.\.\. \(\d+ characters, digest \w+\)", "", line))
