"""The size of a request, apart from what is longer in one run than in another."""

import re

from arena.compare.coarse_masks import coarsely_masked
from arena.compare.masks import LONGEST_CACHED
from arena.scenario.placeholders import DRAWN

_PATH = re.compile(r"(?<![\w/.>#:<])/[\w.@+-]+/[\w./@+-]*[\w/]")
_CALL_ID, _DRAWN = re.compile(r"call_[0-9a-f]{24}\b"), re.compile(DRAWN)
_MOST_KEPT = 16384


def steady_size(body: str) -> int:
    """The coarse masks do here: a date that they hide has no length to speak of."""
    # No mask reaches across a brace or a line, and most such pieces come again and again.
    pieces = body.replace("\\n", " }").split("}")
    return sum(map(_SIZES.__getitem__, pieces)) + len(pieces) - 1


class _Sizes(dict[str, int]):
    def __missing__(self, piece: str) -> int:
        # Without the mock's own values, a piece that seems new has mostly been seen.
        plain = _DRAWN.sub("<random>", _CALL_ID.sub("<id>", piece))
        if plain != piece:
            return self[plain]
        size = _size(piece)
        if len(self) >= _MOST_KEPT:
            self.clear()
        if len(piece) <= LONGEST_CACHED:
            self[piece] = size
        return size


def _size(piece: str) -> int:
    piece = coarsely_masked(piece)
    return len((_PATH.sub("<path>", piece) if "/" in piece else piece).encode(errors="replace"))


_SIZES = _Sizes()
