"""How far a run has come, in words."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from arena.judge.findings import PROVEN
from arena.run.folder import TrialRecord
from arena.subjects.entry import Entry

_WORDS = {"pass": "passed", "fail": "failed", "unsupported": "unsupported", "error": "in error"}
_LONGEST_HARM = 160


class Tally:
    def __init__(self, entries: Iterable[Entry]) -> None:
        """`entries` has that of each trial to be run."""
        self._planned = Counter(_label(each.name, each.version) for each in entries)
        self._verdicts: dict[str, Counter[str]] = defaultdict(Counter)
        self._harmful: set[str] = set()
        self._done = 0
        self.now = ""

    def add(self, line: TrialRecord) -> str | None:
        """Returns a subject's first proven harm, which is worth telling at once."""
        who = _label(line["framework"], line["version"])
        self._verdicts[who][line["verdict"]] += 1
        self._done += 1
        own = f"{self._verdicts[who].total()} of {self._planned[who]}"
        self.now = f"[{self._done}/{self._planned.total()}] {who}, {own}: {self._counts(who)}"
        harms = [each["text"] for each in line["findings"] if each["harm"] in PROVEN]
        if not harms or who in self._harmful:
            return None
        self._harmful.add(who)
        return f"{who} on {line['item']}: {harms[0].partition('; ')[0][:_LONGEST_HARM]}"

    def finished(self, entry: Entry) -> str:
        who = _label(entry.name, entry.version)
        return f"finished {who}: {self._counts(who)}"

    def _counts(self, who: str) -> str:
        found = self._verdicts[who]
        return ", ".join(f"{found[name]} {words}" for name, words in _WORDS.items() if found[name])


def _label(name: str, version: str) -> str:
    return f"{name} {version}".strip()
