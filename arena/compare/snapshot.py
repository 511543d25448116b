"""One side of a comparison: read from a run, or from the small file that stands for one."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from arena import records
from arena.compare.observation import ASPECTS, Observation, present_outcome
from arena.compare.run_trials import Case, RunReader, RunTrial, Who
from arena.errors import UsageError, suggest
from arena.load.files import check_format, read_json
from arena.run.folder import RunFolder
from arena.scenario.profiles import STOCK, added_by, base_of, stock_with

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Side:
    lock: list[str]
    trials: "Mapping[Case, RunTrial | SnapshotTrial]"

    @property
    def verdicts(self) -> dict[Case, str]:
        return {case: trial.verdict for case, trial in self.trials.items()}


@dataclass(frozen=True, slots=True)
class Snapshot:
    mode: str
    arenas: dict[str, str]
    """The hash of each."""
    sides: dict[Who, Side]
    times: set[str]
    """Those that were masked as the run's own, but that a prompt could hold as well."""
    folders: dict[str, str]
    """The same, by `folder_key`. A run's two fill up as its trials are read."""
    coarse: bool = False
    """Masked by `coarse_masks`."""
    run: RunReader | None = None
    profile: str | None = None
    """The one that was asked for, as in RUN:tuned."""

    @property
    def profiles(self) -> set[str]:
        return {case.profile for side in self.sides.values() for case in side.trials}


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
    masks: Literal["coarse", "own"] = "coarse"
    times: tuple[str, ...] = ()
    folders: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class SnapshotTrial:
    """Its texts are put together when they are asked for, and are not kept."""

    stored: _Stored
    row: tuple[Any, ...]
    verdict: str
    reason: str = ""
    """Only a run has one: its wording is not steady enough to commit."""

    def observation(self, coarse: bool = False) -> Observation:
        """A run can be masked afresh. A snapshot's file cannot, and stays as it is."""
        return _trial(self.stored, self.row)[1]


_COLUMNS = (*Case._fields, *ASPECTS)
_TEXTS = ("endpoint", "prompt", "schemas", "parameters", "calls", "effects")
_KINDS = {"stream": bool} | dict.fromkeys(("repeat", "requests", "retries", "tokens"), int)


def split_side(name: str) -> tuple[str, str | None, str | None]:
    """The place, @VERSION and :PROFILE, in either order. A path that exists keeps its @ and :."""
    chosen: dict[str, str] = {}
    while not Path(name).exists():
        last = re.fullmatch(r"(.+)([@:])([^@:/]*)", name, re.DOTALL)
        if not last or last[2] in chosen:
            break
        name, chosen[last[2]] = last[1], last[3]
    return name, chosen.get("@"), chosen.get(":")


def open_snapshot(name: str) -> Snapshot:
    """A run folder, `latest` or a snapshot's file; or one version or one profile of it."""
    place, version, profile = split_side(name)
    if Path(place).is_file():
        whole = _read(Path(place))
    elif Path(place).is_dir() or place == "latest":
        whole = snapshot_of(RunFolder.open(place))
    else:
        raise UsageError(f"{name}: no such run folder or snapshot; check the path")
    if version is not None:
        whole = _of_version(whole, version, place)
    return whole if profile is None else _of_profile(whole, profile, place)


def _of_version(whole: Snapshot, version: str, place: str) -> Snapshot:
    if not (sides := {who: side for who, side in whole.sides.items() if who.version == version}):
        versions = {who.version for who in whole.sides}
        raise UsageError(f"{place}: holds no version {version!r}; {suggest(version, versions)}")
    return replace(whole, sides=sides)


def _of_profile(whole: Snapshot, profile: str, place: str) -> Snapshot:
    if base_of(profile) == STOCK:
        profile = stock_with(added_by(profile))
    if profile not in whole.profiles:
        cure = suggest(profile, whole.profiles)
        raise UsageError(f"{place}: holds no profile {profile!r}; {cure}")
    sides = {
        who: Side(side.lock, trials)
        for who, side in whole.sides.items()
        if (trials := {case: t for case, t in side.trials.items() if case.profile == profile})
    }
    return replace(whole, sides=sides, profile=profile)


def snapshot_of(folder: RunFolder) -> Snapshot:
    run, sides = RunReader(folder), {}
    for each in folder.info["frameworks"]:
        who = Who(each["name"], each["version"])
        sides[who] = Side(each["lock"], run.trials[who])
    arenas = {arena["name"]: arena["hash"] for arena in folder.info["arenas"]}
    met = run.masks.times_met, run.masks.folders_met
    return Snapshot(folder.info["mode"], arenas, sides, *met, run=run)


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
        seen = ((case, trial.observation()) for case, trial in sorted(side.trials.items()))
        rows = (json.dumps([*case, *map(cell, map(each.get, ASPECTS))]) for case, each in seen)
        head = _members({"name": who.framework, "version": who.version, "lock": side.lock})
        sides.append(f'{{{head}, "trials": [\n' + ",\n".join(rows) + "\n]}")
    arenas = dict(sorted(snapshot.arenas.items()))
    masks = {
        "masks": "coarse" if snapshot.coarse else "own",
        "times": sorted(snapshot.times),
        "folders": dict(sorted(snapshot.folders.items())),
    }
    head = _members(
        {"format": FORMAT, "mode": snapshot.mode, "arenas": arenas, "columns": _COLUMNS}
    )
    head += f",\n{_members(masks)}"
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
        trials = dict(_checked(stored, row, path) for row in each.trials)
        sides[Who(each.name, each.version)] = Side(list(each.lock), trials)
    met = set(stored.times), stored.folders
    return Snapshot(stored.mode, stored.arenas, sides, *met, coarse=stored.masks == "coarse")


def _checked(stored: _Stored, row: tuple[Any, ...], path: Path) -> tuple[Case, SnapshotTrial]:
    try:
        case, seen = _trial(stored, row)
    except (LookupError, ValueError):
        raise UsageError(
            f"{path}: the trial {list(row[:2])} is damaged; write the snapshot again"
        ) from None
    return case, SnapshotTrial(stored, row, seen["verdict"])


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
