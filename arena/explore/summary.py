"""A stored exploration, as objects."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from arena import records
from arena.errors import HARNESS_ERROR, NOTHING_JUDGED
from arena.load.files import check_format, read_json

SUMMARY, FOUND = "exploration.json", "found"
"""In its folder: what these classes hold, and the arena of the shrunk items."""
_MOST_UNJUDGED = 0.1
"""Past this share of errors, a search that found nothing has shown too little."""


@dataclass(frozen=True, slots=True)
class Cause:
    """docs/explore.md explains the keys."""

    framework: str
    version: str
    item: str
    profile: str
    wire: str
    stream: bool
    status: Literal["new", "unconfirmed", "known", "ours", "error", "unsupported"]
    code: str
    harm: str
    text: str
    ingredients: tuple[str, ...]
    reason: str
    varies: bool
    first: int
    seen: int


@dataclass(frozen=True, slots=True)
class Searched:
    """One subject's part of an exploration."""

    framework: str
    version: str
    scenarios: int
    verdicts: dict[str, int] = field(hash=False)
    further_trials: int
    pairs: int
    triples: int
    states: int
    causes: tuple[Cause, ...]


@dataclass(frozen=True, slots=True)
class _Stored:
    format: int
    seed: int
    trials: int
    finished: bool
    subjects: tuple[Searched, ...]


@dataclass(frozen=True, slots=True)
class Exploration:
    folder: Path
    seed: int
    trials: int
    finished: bool
    subjects: tuple[Searched, ...]

    @classmethod
    def open(cls, folder: Path) -> Self:
        path = folder / SUMMARY
        check_format(data := read_json(path), path)
        stored = records.build(_Stored, data, str(path))
        return cls(folder, stored.seed, stored.trials, stored.finished, stored.subjects)

    @property
    def causes(self) -> list[Cause]:
        """Of each subject in turn: the new ones first, and the worst harm first."""
        return [cause for subject in self.subjects for cause in subject.causes]

    @property
    def exit_status(self) -> int:
        """That of `arena explore`."""
        if any(cause.status == "new" for cause in self.causes):
            return 1
        doubtful = (
            s.verdicts.get("error", 0) > _MOST_UNJUDGED * s.scenarios for s in self.subjects
        )
        if not self.finished or any(doubtful):
            return HARNESS_ERROR
        judged = (each.verdicts.keys() & {"pass", "fail"} for each in self.subjects)
        return 0 if all(judged) else NOTHING_JUDGED
