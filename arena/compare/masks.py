"""Hides what differs between two equal runs, and leaves what somebody wrote."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial

from arena import records
from arena.compare.circumstances import Circumstances
from arena.history.events import ModelReply
from arena.history.record import History
from arena.run.sittings import LONG_ID, LOOPBACK, SHORT_ID, digest, folder_key
from arena.scenario.clocks import TIME, reading
from arena.scenario.feature import feature_kinds
from arena.scenario.items import Item
from arena.scenario.placeholders import DRAWN

Mask = Callable[[str], str]

_ROOT = r"(?:<\w+>|(?:(?<![\w/.>])|(?<=\\n)|(?<=file://))(?=/))"
_NAME = r"[\w.@+-]+"
_TEMPORARY = r"tmp[a-z0-9_]{8}\b"
_MEASURED = r"(?i:took|elapsed|duration|(?:wall|execution) time|(?:finished|completed|done|ran) in)"
_UNIT = r" ?(?:ms|s|secs?|seconds?)\b"
_MASKS = {
    "folder": (
        # A worker's home is its TMPDIR too, so any name in it may have been drawn.
        rf"{_ROOT}(?:/{_NAME})*?/arena-[a-z0-9_]{{8}}/(?:\d+\b|{_TEMPORARY}(?:[\w./@+-]*[\w/])?)"
        rf"|{_ROOT}(?:/{_NAME})*?/lib/python3\.\d+(?:/site-packages)?"
        r"|(?<=/)(?:-\w+)*?-arena-[a-z0-9-]{8}-\d+"  # The scratch folder, as one name.
    ),
    "temporary": rf"(?<=/){_TEMPORARY}",
    "address": rf"{LOOPBACK}(?P<token>[/_](?:t[/_])?[0-9a-f]{{16}})?",
    "id": rf"{SHORT_ID}|{LONG_ID}|(?<=at )0x[0-9a-f]{{6,}}|(?<=Chunk ID: )[0-9a-f]{{6}}",
    "cut": r"(?<=\.\.\.)[0-9a-f-]{4,}\b|(?<![0-9a-z])[0-9a-f-]{4,}(?=\.\.\.)",
    "random": DRAWN,
    **{
        f"{key}__{mask}": pattern
        for key, kind in feature_kinds().items()
        for mask, pattern in kind.drawn.items()
    },
    "time": TIME,
    "modules": r"(?:(?<=imports are: )|(?<=python libraries: ))\[[\w', .]*\]",  # From a set.
    "count": r"(?<=<total_tokens>)\d+",  # It moves with the length of ids and paths.
    # A note's rank falls with its age, so the clock picks among notes that are equally near.
    "note": r"\(score=\d\.\d+\) The [\w ]{1,200} of this user",
    "duration": rf"(?P<lead>\b{_MEASURED}:? )\d+\.\d+{_UNIT}|\b\d+\.\d{{4,}}{_UNIT}",
}
_ANY = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _MASKS.items()))
_MAY_MATCH = re.compile(r"[\d/]|\.\.\.|: \[|[a-f]{16}|[-_]\w*[A-Z]{2}")
_PATH_START = re.compile(r"/(?:(?<![\w/.>]/)|(?<=\\n/)|(?<=file:///))(?=[\w.])")
_SAME_NAME = re.compile(r"[\w@+-]|\.\w")
_FIRST_DRAWN_PORT = 32768
"""No system hands out a lower one unless it is told to."""
LONGEST_CACHED = 2000


class Masks:
    """Those of one run."""

    def __init__(self, run: Circumstances) -> None:
        self._run = run
        self.times_met: set[str] = set()
        """Masked, though they could have been written: a prompt may name the day of the run."""
        self.folders_met: dict[str, str] = {}
        self._is_plain = lru_cache(maxsize=2048)(self._nothing_to_hide)

    @property
    def folders(self) -> dict[str, str]:
        return self._run.folders

    def learn(self, folders: dict[str, str]) -> None:
        """The other side's, so that a fixed path into one of them reads alike on both."""
        self._run.folders = folders | self._run.folders
        self._is_plain.cache_clear()

    def without_places(self, body: str) -> str:
        """For measuring: every folder of the run becomes one plain path."""
        return re.sub("<(?:folder|home|tmp)>", "/tmp/x", without_folders(body, self.folders, {}))

    def of_trial(self, item: Item, history: History) -> Mask:
        return partial(self._masked, _Trial(item, history))

    def _masked(self, trial: "_Trial", text: str) -> str:
        if len(text) <= LONGEST_CACHED and self._is_plain(text):
            return text
        return "\n".join([self._line(trial, line) for line in text.split("\n")])

    def _nothing_to_hide(self, text: str) -> bool:
        if any(map(_cached, text.split("\n"))):
            return False
        return without_folders(text, self._run.folders, {}) == text

    def _line(self, trial: "_Trial", line: str) -> str:
        line = without_folders(line, self._run.folders, self.folders_met, trial.wrote)
        pieces, done = [], 0
        for match in (_cached if len(line) <= LONGEST_CACHED else _matches)(line):
            if (hidden := self._hidden(match, trial)) and not trial.wrote(match[0]):
                pieces += [line[done : match.start()], hidden]
                done = match.end()
        return "".join(pieces) + line[done:]

    def _hidden(self, match: re.Match[str], trial: "_Trial") -> str | None:
        text, kind = match[0], match.lastgroup
        match kind:
            case "time":
                own, doubtful = reading(text, self._run.periods)
                if doubtful:
                    self.times_met.add(own)
                return f"<time>{text[len(own) :]}" if own else None
            case "address" if match["token"]:
                return f"<address>{match['token'][:-16]}<id>"
            case "address" if float(re.split("[:_]", text)[-1]) < _FIRST_DRAWN_PORT:
                return None
            case "address" | "id" if digest(text) in self._run.literals:
                return None
            case "cut":
                mixed = re.search(r"\d[a-f]|[a-f]\d", text)
                return "<id>" if mixed or trial.was_given(text) else None
            case "temporary":
                return "<id>"
            case str() if "__" in kind:  # A feature's, which holds only where the item has it.
                key, _, mask = kind.partition("__")
                return f"<{mask}>" if feature_kinds()[key].find(trial.item) else None
            case "modules":
                return f"[{', '.join(sorted(text[1:-1].split(', ')))}]"
            case "duration":
                return f"{match['lead'] or ''}<duration>"
        return f"<{kind}>"


class _Trial:
    def __init__(self, item: Item, history: History) -> None:
        self.item, self._history, self._text = item, history, ""

    def wrote(self, text: str) -> bool:
        """What stands in the item or its script is the same in every run."""
        self._text = self._text or records.dumps(self.item)
        return text in self._text

    def was_given(self, part: str) -> bool:
        return any(part in call.id for r in self._history.of(ModelReply) for call in r.calls)


def without_folders(
    line: str,
    folders: Mapping[str, str],
    met: dict[str, str],
    written: Callable[[str], bool] = lambda _: False,
) -> str:
    """Each path loses the longest of `folders` that it starts with, and keeps the rest."""
    if not folders or "/" not in line:
        return line
    pieces, done = [], 0
    for start in (each.start() for each in _PATH_START.finditer(line)):
        for length in _lengths(tuple(folders)) if start >= done else ():
            end = start + length
            if end > len(line) or _SAME_NAME.match(line, end):
                continue
            if (key := folder_key(line[start:end])) in folders:
                rest = re.match(r"[\w./@+-]*[\w/]|", line[end : end + 300])
                if not (rest and written(line[start:end] + rest[0])):
                    # Arena's scratch folder is masked wherever it lies.
                    if not line.startswith("/arena-", end):
                        met[key] = folders[key]
                    pieces += [line[done:start], f"<{folders[key]}>"]
                    done = end
                break
    return "".join(pieces) + line[done:]


def without_times(line: str, times: Iterable[str]) -> str:
    for each in sorted(times, key=len, reverse=True):
        line = line.replace(each, "<time>")
    return line


def without_ids(line: str) -> str:
    return re.sub(f"{SHORT_ID}|{LONG_ID}", "<id>", line)


@lru_cache(maxsize=16)
def _lengths(keys: tuple[str, ...]) -> list[int]:
    stated = (key.partition(":")[0] for key in keys)
    return sorted({int(each) for each in stated if each.isdecimal()}, reverse=True)


def _matches(line: str) -> tuple[re.Match[str], ...]:
    return tuple(_ANY.finditer(line)) if _MAY_MATCH.search(line) else ()


_cached = lru_cache(maxsize=4096)(_matches)
