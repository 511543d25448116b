"""The items that a recording gives rise to, as lines of dataset.jsonl."""

from collections.abc import Iterator, Mapping
from typing import Any

from arena.load.recorded import holds
from arena.scenario.recording import App, Recording

STALL_SECONDS, LONGEST_TIMEOUT = 3, 20
"""A stall outlasts the client's timeout if that is so short. Most clients wait for minutes."""
Line = dict[str, Any]


def sweep(app: App, recording: Recording, timeouts: Mapping[int, str]) -> Iterator[Line]:
    yield _line("replay", "The recorded run, with no fault")
    requests = [reply.request for reply in recording.replies]
    effects = {call.effect: call.name for call in recording.calls if call.effect}
    for n in requests:
        for at, moment in (("request", "has been sent"), ("reply", "has just been answered")):
            kills = [{"at": at, "request": n}]
            yield _line(f"kill.{at}-{n}", f"Killed when request {n} {moment}", kills=kills)
    for n, name in effects.items():
        moments = {"call": "is called", "effect": "has been committed", "result": "has returned"}
        for at, moment in moments.items():
            kills = [{"at": at, "effect": n}]
            yield _line(f"kill.{at}-{n}", f"Killed when {name} {moment}", kills=kills)
    for n in requests:
        yield from _provider_faults(n, _stall(timeouts.get(n, "")))
    for n, name in effects.items():
        fates = (
            ("error", "call", "fails, and commits nothing"),
            ("lost", "effect", "is committed, and its reply is lost"),
        )
        for kind, at, fate in fates:
            faults = [{"effect": n, "at": at}]
            yield _may_stop(f"service.{kind}-{n}", f"{name} {fate}", service_faults=faults)
    for step in (n for n in range(1, len(app.steps) + 1) if holds(recording, n)):
        text, once = f"Step {step} is delivered twice", {"step": step, "at_once": True}
        yield _may_stop(f"twice.in-turn-{step}", f"{text}, in turn", twice={"step": step})
        yield _may_stop(f"twice.at-once-{step}", f"{text}, at once", twice=once)


def _provider_faults(request: int, stall: float) -> Iterator[Line]:
    faults: dict[str, tuple[str, Line]] = {
        "429": ("is refused with a 429", {"status": 429}),
        "500": ("fails with a 500", {"status": 500}),
        "stall": (f"meets {stall:g} s of silence, then a 504", {"status": 504, "seconds": stall}),
        "cut": ("gets half of its reply", {"cut": "drop"}),
    }
    for kind, (fate, keys) in faults.items():
        listed = [{"request": request, **keys}]
        yield _may_stop(
            f"provider.{kind}-{request}", f"Request {request} {fate}", provider_faults=listed
        )


def _stall(timeout: str) -> float:
    seconds = float(timeout) if timeout.replace(".", "", 1).isdecimal() else LONGEST_TIMEOUT + 1
    return seconds + 1 if seconds <= LONGEST_TIMEOUT else STALL_SECONDS


def _may_stop(name: str, description: str, **keys: Any) -> Line:
    return _line(name, description, **keys, accept=["recovered", "stopped"])


def _line(name: str, description: str, **keys: Any) -> Line:
    return {"id": name, "description": description, "tags": [name.partition(".")[0]], **keys}
