"""An arena that `arena record` wrote: `[app]` in arena.toml, recording.json and the items."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from arena import records
from arena.errors import UsageError, suggest
from arena.load.app import app_problems
from arena.load.compiler import CONFIG, DATASET
from arena.load.files import Problems, check_format, read_json
from arena.scenario.items import Arena, Item, Limits
from arena.scenario.recording import App, OwedEffect, Recording, Replay, ServiceFault
from arena.scenario.schedule import Boundary, Kill, RacePoint, Schedule
from arena.scenario.script import MAIN, Step
from arena.scenario.written import written

RECORDING, FILES = "recording.json", "files"


@dataclass(frozen=True, slots=True)
class _Config:
    format: int
    app: App
    description: str = ""
    limits: Limits = Limits()


@dataclass(frozen=True, slots=True)
class _Kill:
    at: Boundary
    request: int | None = None
    effect: int | None = None


@dataclass(frozen=True, slots=True)
class _ProviderFault:
    request: int
    status: int | None = None
    seconds: float = 0
    cut: Literal["clean", "drop"] | None = None
    times: int = 1


@dataclass(frozen=True, slots=True)
class _Twice:
    step: int
    at_once: bool = False


@dataclass(frozen=True, slots=True)
class _Line:
    id: str
    description: str = ""
    tags: tuple[str, ...] = ()
    kills: tuple[_Kill, ...] = ()
    provider_faults: tuple[_ProviderFault, ...] = ()
    service_faults: tuple[ServiceFault, ...] = ()
    twice: _Twice | None = None
    accept: tuple[Literal["recovered", "stopped"], ...] = ("recovered",)


def load_recorded(folder: Path, raw: dict[str, Any], lines: Iterable[tuple[int, Any]]) -> Arena:
    config = records.build(_Config, raw, str(folder / CONFIG))
    if isinstance(data := read_json(folder / RECORDING), dict):
        check_format(data, folder / RECORDING)
    recording = records.build(Recording, data, str(folder / RECORDING))
    problems = Problems(f"{folder / CONFIG}: app.{each}" for each in app_problems(config.app))
    problems += (f"{folder / RECORDING}: {each}" for each in _problems(recording, folder))
    if min(config.limits.seconds, config.limits.model_calls) <= 0:
        problems.append(f"{folder / CONFIG}: limits must be above 0")
    problems.raise_if_any()
    items: dict[str, Item] = {}
    for number, each in lines:
        with problems.gathered():
            place = f"{folder / DATASET}:{number}"
            line = records.build(_Line, each, place)
            wrong = _misfits(line, config.app, recording)
            Problems(f"{place}: {problem}" for problem in wrong).raise_if_any()
            if items.setdefault(line.id, item := _item(line, config, recording)) is not item:
                raise UsageError(f"{place}: the id {line.id!r} is on an earlier line; rename one")
    if not items and not problems:
        problems.append(f"{folder / DATASET}: holds no item; add one")
    problems.raise_if_any()
    whole = records.dumps([config.app, recording, *map(written, items.values())])
    digest = hashlib.sha256(whole.encode())
    for name in recording.changed:
        digest.update((folder / FILES / name).read_bytes())
    home, found = folder.resolve(), tuple(items.values())
    arena = Arena(home.name, home, config.description, found, digest.hexdigest()[:16])
    return replace(arena, app=config.app, recording=recording)


def _item(line: _Line, config: _Config, recording: Recording) -> Item:
    names = {call.effect: call.name for call in recording.calls if call.effect}
    kills = tuple(
        Kill(kill.at, kill.request or kill.effect, names.get(kill.effect or 0))
        for kill in line.kills
    )
    replay = Replay(
        tuple(OwedEffect(c.effect, c.name, c.arguments) for c in recording.calls if c.effect),
        recording.answer,
        config.app.success is not None,
        line.service_faults,
        line.twice.step if line.twice else None,
        holds(recording, line.twice.step) if line.twice and line.twice.at_once else (),
    )
    said = (h.text for reply in recording.replies for h in reply.heard if h.role == "user")
    item = Item(
        line.id,
        next(said, "")[:500],
        (),
        limits=config.limits,
        description=line.description,
        tags=line.tags,
        accept=line.accept,
        wire=recording.wire,
        stream=recording.stream,
        mock_only=True,
        schedule=Schedule(kills=kills),
        replay=replay,
    )
    faults = sorted(line.provider_faults, key=lambda fault: fault.request)
    return item.with_scripts({MAIN: tuple(map(_step, faults))})


def holds(recording: Recording, step: int) -> tuple[RacePoint, ...]:
    """The points that this step of the application comes to."""
    pays = any(call.effect and call.step == step for call in recording.calls)
    asks = any(reply.step == step for reply in recording.replies)
    reached: dict[RacePoint, bool] = {"call": pays, "effect": pays, "request": asks}
    return tuple(point for point in reached if reached[point])


def _step(fault: _ProviderFault) -> Step:
    # The official clients read the first, and wait no longer than they are told.
    retry = {"retry-after-ms": "100", "retry-after": "1"} if fault.status == 429 else {}
    step = Step(status=fault.status, headers=retry, seconds=fault.seconds, cut=fault.cut)
    return replace(step, times=fault.times, label=fault.request, faulty=True, turn=0)


def _problems(recording: Recording, folder: Path) -> Iterator[str]:
    requests: list[int] = []
    for number, reply in enumerate(recording.replies):
        where = f"replies[{number}]"
        if reply.request < 1 or reply.request in requests:
            yield f"{where}.request: {reply.request} is taken or below 1; give it its own number"
        if reply.follows is not None and reply.follows not in requests:
            yield f"{where}.follows: no earlier reply has the request {reply.follows}; name one"
        if not 1 <= reply.conversation <= len(recording.conversations):
            yield f"{where}.conversation: must be from 1 to {len(recording.conversations)}"
        requests.append(reply.request)
    if recording.answer not in (None, *requests):
        yield f"answer: no reply has the request {recording.answer}; name one, or remove the key"
    effects = [call.effect for call in recording.calls if call.effect is not None]
    for number, call in enumerate(recording.calls):
        where = f"calls[{number}]"
        if call.effect is not None and (call.effect < 1 or effects.count(call.effect) > 1):
            yield f"{where}.effect: {call.effect} is taken or below 1; give it a number of its own"
        if call.checks_for not in (None, *effects):
            yield f"{where}.checks_for: no call is effect {call.checks_for}; remove the key"
        if re.match(r"[A-Z]+ ", call.name) and not _is_response(call.result):
            yield f'{where}.result: must be like {{"status": 200, "headers": {{}}, "json": ...}}'
    for name in (*recording.created, *recording.changed):
        parts = PurePosixPath(name).parts
        if not parts or parts[0] == "/" or ".." in parts or "\0" in name:
            yield f"{name!r} is not inside the application's folder; remove it"
        elif name in recording.changed and not (folder / FILES / name).is_file():
            cure = "restore it, and see that git does not ignore it"
            yield f"changed: {folder / FILES / name} is missing; {cure}"


def _is_response(result: Any) -> bool:
    if not isinstance(result, dict) or result.get("status") not in range(200, 600):
        return False
    headers, bodies = result.get("headers", {}), (result.get(k, "") for k in ("text", "base64"))
    printable = isinstance(headers, dict) and all(
        isinstance(value, str) and re.fullmatch(r"[ -~]*", name + value)
        for name, value in headers.items()
    )
    return printable and all(isinstance(each, str) for each in bodies)


def _misfits(line: _Line, app: App, recording: Recording) -> Iterator[str]:
    known = {
        "request": [reply.request for reply in recording.replies],
        "effect": [call.effect for call in recording.calls if call.effect],
        "step": list(range(1, len(app.steps) + 1)),
    }
    named: list[tuple[str, str, int | None]] = []
    for kill in line.kills:
        kind, other = (
            ("request", kill.effect)
            if kill.at in ("request", "reply")
            else ("effect", kill.request)
        )
        named.append(("kills", kind, getattr(kill, kind)))
        if other is not None:
            yield f"kills: one at {kill.at!r} takes `{kind}` alone; remove the other number"
    faulted = [("provider_faults", "request", fault.request) for fault in line.provider_faults]
    faulted += (("service_faults", "effect", fault.effect) for fault in line.service_faults)
    named += [*faulted, *([("twice", "step", line.twice.step)] if line.twice else ())]
    for key, kind, label in named:
        if label not in known[kind]:
            cure = suggest(str(label), map(str, known[kind]))
            yield f"{key}: the recording has no {kind} {label}; {cure}"
    if len(set(faulted)) < len(faulted):
        yield "two faults name one request or effect; keep one"
    for fault in line.provider_faults:
        if (fault.status is None) == (fault.cut is None) or not 400 <= (fault.status or 400) < 600:
            yield "provider_faults: give each a `status` from 400 to 599, or a `cut`"
        if fault.seconds < 0 or fault.times < 1:
            yield "provider_faults: `seconds` cannot be negative, and `times` is at least 1"
    if line.twice and line.twice.at_once and not holds(recording, line.twice.step):
        yield "twice: that step has no request or effect to be held at; remove `at_once`"
    if line.twice and line.kills:
        yield "`twice` does not go with `kills`; remove one"
    if not line.id.strip() or "recovered" not in line.accept:
        yield 'give it an `id`, and keep "recovered" in `accept`'
