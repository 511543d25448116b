"""The options of a run and of a recording: their types, defaults and limits."""

import math
import os
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from arena.errors import UsageError
from arena.scenario.items import Arena
from arena.subjects.credentials import masked_arguments

MAX_COST, MAX_TOKENS, TIME_SCALE = 2.0, 2_000_000, 4.0
"""The defaults of live mode. They are kept apart from the fields, as a chosen cap counts more."""
EXPLORE_TRIALS = 500
_PLURAL = (
    "arenas",
    "frameworks",
    "items",
    "tags",
    "profiles",
    "wires",
    "effects",
    "services",
    "keys",
)
_ABOVE_ZERO = ("repeats", "trials", "jobs", "max_cost", "max_tokens", "time_scale")
_LIVE_ONLY = (
    *("model", "base_url", "api_key_env", "max_cost", "max_tokens", "prices"),
    *("dry_run", "allow_code_execution"),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class RunOptions:
    """Those of `arena run`. A lone value stands for a list of one, and a Path is never a name."""

    mode: Literal["mock", "live"] = "mock"
    arenas: Sequence[str | Path | Arena] = ()
    frameworks: Sequence[str | Path] = ()
    agent: str | None = None
    app: str | None = None
    env: Sequence[str] = ()
    items: Sequence[str] = ()
    tags: Sequence[str] = ()
    profiles: Sequence[str] = ()
    wires: Sequence[str] = ()
    like: str | Path | None = None
    upgrade_from: str | None = None
    stream: bool = False
    repeats: int = 1
    seed: int = 0
    shard: tuple[int, int] | str = (1, 1)
    jobs: int | None = None
    out: str | Path | None = None
    junit: str | Path | None = None
    resume: bool = False
    strict: bool = False
    expected: str | Path | None = None
    cold: bool = False
    time_scale: float | None = None
    model: Sequence[str] = ()
    base_url: Sequence[str] = ()
    api_key_env: Sequence[str] = ()
    max_cost: float | None = None
    max_tokens: int | None = None
    prices: str | Path | None = None
    dry_run: bool = False
    allow_code_execution: bool = False
    progress: Callable[[str], None] | None = None
    """Is given a line for each step, and for each trial that ends."""

    def __post_init__(self) -> None:
        _check_fields(self, "mode", "shard")
        self.part()
        if self.mode not in ("mock", "live"):
            raise UsageError(f"--mode: unknown value {self.mode!r}; choose from live, mock")
        if self.mode == "mock" and (given := [flag_of(n) for n in _LIVE_ONLY if getattr(self, n)]):
            raise UsageError(f"{', '.join(given)}: only for a real model; add --mode live")
        if self.mode == "live" and self.like is not None:
            raise UsageError("--like: only for the scripted model; use --wire and --model")
        if self.mode == "live" and self.upgrade_from is not None:
            raise UsageError("--upgrade-from: only for the scripted model; leave out --mode live")

    def part(self) -> tuple[int, int]:
        """The shard, as its number and how many there are."""
        text = "/".join(map(str, self.shard)) if isinstance(self.shard, tuple) else str(self.shard)
        match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise UsageError(f"--shard: {text!r} is not I/N with I from 1 to N, such as 2/4")
        return int(match[1]), int(match[2])

    def command(self) -> str:
        """That would make this run again, in a folder of its own. It holds no secret."""
        words = ["arena", "run"]
        for field in fields(self):
            value = getattr(self, field.name)
            if value == field.default or field.name in ("out", "resume", "progress"):
                continue
            value = "{}/{}".format(*self.part()) if field.name == "shard" else value
            for each in value if isinstance(value, tuple) else [value]:
                text = str(each.folder if isinstance(each, Arena) else each)
                words += [flag_of(field.name)] if each is True else [flag_of(field.name), text]
        return shlex.join(masked_arguments(words))


@dataclass(frozen=True, slots=True, kw_only=True)
class ExploreOptions:
    """Those of `arena explore`."""

    frameworks: Sequence[str | Path] = ()
    agent: str | None = None
    env: Sequence[str] = ()
    seed: int = 0
    trials: int = EXPLORE_TRIALS
    profiles: Sequence[str] = ()
    wires: Sequence[str] = ()
    stream: bool = False
    jobs: int | None = None
    out: str | Path | None = None
    expected: str | Path | None = None
    cold: bool = False
    time_scale: float | None = None
    progress: Callable[[str], None] | None = None
    """Is given a line for each step, and for each trial that ends."""

    def __post_init__(self) -> None:
        _check_fields(self)

    def of_a_run(self) -> RunOptions:
        shared = (each.name for each in fields(self) if each.name != "trials")
        return RunOptions(**{name: getattr(self, name) for name in shared})


@dataclass(frozen=True, slots=True, kw_only=True)
class RecordOptions:
    """Those of `arena record`. The application runs in the current folder."""

    command: Sequence[str]
    """Its words, or one text that holds them all."""
    out: str | Path
    script: str | Path | None = None
    base_url: Sequence[str] = ()
    api_key_env: Sequence[str] = ()
    effects: Sequence[str] = ()
    watches: Sequence[str] = ()
    services: Sequence[str] = ()
    keys: Sequence[str] = ()
    stdin: str | Path | None = None
    server: str | None = None
    then: Sequence[str] = ()
    recover: str | None = None
    success: str | None = None
    allow: Sequence[str] = ()
    env: Sequence[str] = ()
    shared: Sequence[str | Path] = ()
    progress: Callable[[str], None] | None = None
    """Is given a line for each step, and each line that the application prints."""

    def __post_init__(self) -> None:
        _check_fields(self, *["command"] * isinstance(self.command, str))


def _check_fields(options: RunOptions | ExploreOptions | RecordOptions, *apart: str) -> None:
    for field in (each for each in fields(options) if each.name not in (*apart, "progress")):
        value = getattr(options, field.name)
        if get_origin(field.type) is Sequence:
            object.__setattr__(options, field.name, _listed(field.name, value, field.type))
        elif value is not field.default:
            _check(field.name, value, field.type)
    if options.progress is not None and not callable(options.progress):
        raise UsageError("progress: takes a function, such as print")


def as_path(place: str | Path | None) -> Path | None:
    return None if place is None else Path(place)


def comma_list(values: Iterable[object]) -> list[str]:
    """A folder's name may hold a comma."""
    names = (name for v in map(str, values) for name in ([v] if os.path.isdir(v) else v.split(",")))
    return list(dict.fromkeys(name.strip() for name in names))


def flag_of(name: str) -> str:
    if name == "watches":
        return "--watch"
    return "--" + (name.removesuffix("s") if name in _PLURAL else name.replace("_", "-"))


def _listed(name: str, given: Any, kind: Any) -> tuple[Any, ...]:
    values = given if isinstance(given, list | tuple) else [] if given is None else [given]
    for value in values:
        _check(name, value, get_args(kind)[0])
    return tuple(os.path.join(".", v) if isinstance(v, Path) else v for v in values)


def _check(name: str, value: Any, kind: Any) -> None:
    """Only a number is quoted, since anything else may hold a secret."""
    kinds = [each for each in get_args(kind) or [kind] if each is not type(None)]
    if name in _ABOVE_ZERO:
        if type(value) not in (int, *kinds) or not 0 < value < math.inf:
            wanted = "a whole number" if int in kinds else "a number"
            raise UsageError(f"{flag_of(name)}: {value!r} is not {wanted} above 0")
    elif not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
        wanted = " or ".join(each.__name__ for each in kinds)
        raise UsageError(f"{name}: takes {wanted}, not {type(value).__name__}")
