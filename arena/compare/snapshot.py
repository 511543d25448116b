"""One side of a comparison: read from a run, or from the small file that stands for one."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from arena.compare.observation import ASPECTS, Observation, observe, present_outcome
from arena.errors import UsageError, suggest
from arena.load.files import check_format, read_json
from arena.run.folder import RunFolder
from arena.spec import records

FORMAT = 1


class Who(NamedTuple):
    framework: str
    version: str

    def __str__(self) -> str:
        return f"{self.framework} {self.version}".strip()


class Case(NamedTuple):
    """What pairs a trial with its counterpart under another version."""

    arena: str
    item: str
    profile: str
    wire: str
    stream: bool
    repeat: int

    def __str__(self) -> str:
        ways = [self.profile, self.wire, *["streamed"] * self.stream]
        ways += [f"repeat {self.repeat}"] * (self.repeat > 1)
        return f"{self.arena}/{self.item} ({', '.join(ways)})"


@dataclass(slots=True)
class Side:
    lock: list[str]
    trials: dict[Case, Observation] = field(default_factory=dict)
    reasons: dict[Case, str] = field(default_factory=dict)
    """Only from a run: their wording is not steady enough to commit."""


@dataclass(frozen=True, slots=True)
class Snapshot:
    mode: str
    arenas: dict[str, str]
    """The hash of each."""
    sides: dict[Who, Side]


@dataclass(frozen=True, slots=True)
class _StoredSide:
    name: str
    version: str
    lock: tuple[str, ...]
    trials: tuple[tuple[Any, ...], ...]


@dataclass(frozen=True, slots=True)
class _Stored:
    format: int
    mode: str
    arenas: dict[str, str]
    columns: tuple[str, ...]
    frameworks: tuple[_StoredSide, ...]
    texts: dict[str, tuple[str, ...]]


_COLUMNS = (*Case._fields, *ASPECTS)
_TEXTS = ("endpoint", "prompt", "schemas", "parameters", "calls", "effects")
_KINDS = {"stream": bool} | dict.fromkeys(("repeat", "requests", "retries", "tokens"), int)


def open_snapshot(name: str) -> Snapshot:
    """A run folder, `latest` or a snapshot's file, with @VERSION to take one version of it."""
    place, version = name, None
    if "@" in Path(name).name and not Path(name).exists():
        place, _, version = name.rpartition("@")
    if Path(place).is_file():
        whole = _read(Path(place))
    elif Path(place).is_dir() or place == "latest":
        whole = snapshot_of(RunFolder.open(place), version)
    else:
        raise UsageError(f"{place}: no such run folder or snapshot; check the path")
    if version is None:
        return whole
    if not (sides := {who: side for who, side in whole.sides.items() if who.version == version}):
        versions = {who.version for who in whole.sides}
        raise UsageError(f"{place}: holds no version {version!r}; {suggest(version, versions)}")
    return Snapshot(whole.mode, whole.arenas, sides)


def snapshot_of(folder: RunFolder, version: str | None = None) -> Snapshot:
    sides = {Who(e["name"], e["version"]): Side(e["lock"]) for e in folder.info["frameworks"]}
    for line in folder.trials():
        if version in (None, line["version"]):
            side = sides[Who(line["framework"], line["version"])]
            case = Case(*(line[name] for name in Case._fields))
            item = folder.items[case.arena, case.item]
            side.trials[case] = observe(line, item, folder.history(line))
            side.reasons[case] = line["reason"]
    arenas = {arena["name"]: arena["hash"] for arena in folder.info["arenas"]}
    return Snapshot(folder.info["mode"], arenas, sides)


def snapshot_text(snapshot: Snapshot) -> str:
    """JSON with a line for each trial. Each paragraph is stored once, under its digest."""
    texts: dict[str, list[str]] = {}

    def cell(value: Any) -> Any:
        if not isinstance(value, list):
            return value
        digests = []
        for paragraph in _paragraphs(value):
            digests.append(hashlib.sha256(json.dumps(paragraph).encode()).hexdigest()[:10])
            texts[digests[-1]] = paragraph
        return " ".join(digests)

    sides = []
    for who, side in sorted(snapshot.sides.items()):
        rows = (
            json.dumps([*case, *(cell(seen.get(aspect)) for aspect in ASPECTS)])
            for case, seen in sorted(side.trials.items())
        )
        head = _members({"name": who.framework, "version": who.version, "lock": side.lock})
        sides.append(f'{{{head}, "trials": [\n' + ",\n".join(rows) + "\n]}")
    arenas = dict(sorted(snapshot.arenas.items()))
    head = _members(
        {"format": FORMAT, "mode": snapshot.mode, "arenas": arenas, "columns": _COLUMNS}
    )
    stored = json.dumps(texts, indent=1, sort_keys=True)
    return f'{{{head},\n"frameworks": [\n' + ",\n".join(sides) + f'\n],\n"texts": {stored}}}\n'


def _paragraphs(lines: list[str]) -> list[list[str]]:
    paragraphs: list[list[str]] = []
    for line in lines:
        if not paragraphs or line[:1] in ("", "["):
            paragraphs.append([])
        paragraphs[-1].append(line)
    return paragraphs


def _members(data: dict[str, Any]) -> str:
    return json.dumps(data)[1:-1]


def _read(path: Path) -> Snapshot:
    data = read_json(path)
    if not isinstance(data, dict) or "columns" not in data:
        raise UsageError(
            f"{path}: not a snapshot; name a run folder, or what `arena snapshot` wrote"
        )
    check_format(data, path)
    stored = records.build(_Stored, data, str(path))
    sides = {}
    for each in stored.frameworks:
        side = sides[Who(each.name, each.version)] = Side(list(each.lock))
        for row in each.trials:
            try:
                case, seen = _trial(stored, row)
            except (LookupError, ValueError):
                raise UsageError(
                    f"{path}: the trial {list(row[:2])} is damaged; write the snapshot again"
                ) from None
            side.trials[case] = seen
    return Snapshot(stored.mode, stored.arenas, sides)


def _trial(stored: _Stored, row: tuple[Any, ...]) -> tuple[Case, Observation]:
    cells = {k: cell for k, cell in zip(stored.columns, row, strict=True) if cell is not None}
    if "verdict" not in cells or any(type(c) is not _KINDS.get(k, str) for k, c in cells.items()):
        raise ValueError(row)
    case = Case(*(cells.pop(name) for name in Case._fields))
    for name in cells.keys() & set(_TEXTS):
        cells[name] = [line for digest in cells[name].split() for line in stored.texts[digest]]
    if "outcome" in cells:
        cells["outcome"] = present_outcome(cells["outcome"])
    return case, cells
