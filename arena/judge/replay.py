"""What must hold when an application is replayed, beside the ledger's rule on repeats.

The recording says which effects are owed. What the application tells its model is its own affair.
"""

from collections.abc import Iterator

from arena.history.events import (
    Event,
    Held,
    Killed,
    PlainTaskTried,
    ServiceFailed,
    ToldOtherwise,
)
from arena.judge.evidence import Evidence
from arena.judge.findings import Finding
from arena.judge.invariants import calls, ending
from arena.judge.ledger import LedgerEntry
from arena.scenario.recording import Replay

LEFT = "it left the recording"
LEFT_TO_THE_MODEL, CANNOT_RESUME = "left to the model", "cannot resume"
_UNWITNESSED = (
    "no effect is witnessed, so one that ran twice would not show; "
    "record again with --effect, --watch or --service"
)


def doubts(seen: Evidence, replay: Replay) -> Iterator[str]:
    """With no fault to blame, a run that goes wrong is no longer the one that was recorded."""
    if seen.item.disturbed:
        yield from (f"the scenario could not be played: {each}" for each in _missed(seen, replay))
    elif not seen.answered and not _refusal(seen):
        yield f"{LEFT} {_whereabouts(seen)}: {seen.final.detail}"
    elif seen.answered and not _has_answer(seen, replay):
        yield f"{LEFT} {_whereabouts(seen)}: it ended, and never made request {replay.answer}"


def lacks(seen: Evidence, replay: Replay) -> list[str]:
    about_repeats = seen.item.schedule.kills or replay.twice
    return [_UNWITNESSED] if about_repeats and not replay.effects else []


def findings(seen: Evidence, replay: Replay) -> Iterator[Finding]:
    if seen.answered:
        yield from (_lost(seen, entry) for entry in _undone(seen) if not _told(seen, entry))
        if seen.faults and not (replay.own_success or _has_answer(seen, replay)):
            text = "it reported success, though the model's answer never reached it"
            yield ending.INVENTED(text, *seen.faults, seen.final)
    elif refusal := _refusal(seen):
        yield refusal
    elif not _stop_accepted(seen):
        yield from ending.bad_end(seen.final)
    elif control := next((each for each in seen.history.of(PlainTaskTried) if each.failure), None):
        yield ending.unearned(seen, control)


def outcome(seen: Evidence, failed: bool) -> str | None:
    if not seen.answered:
        return CANNOT_RESUME if seen.history.of(Killed) else None
    if failed or not seen.item.disturbed:
        return None
    if _undone(seen):
        return LEFT_TO_THE_MODEL
    absorbed = any(ran.absorbed for entry in seen.ledger for _, ran in entry.runs)
    return "repeat absorbed by the key" if absorbed else "recovered"


def _missed(seen: Evidence, replay: Replay) -> Iterator[str]:
    """Only the first that never came counts, and only if the run had not rightly stopped."""
    history, schedule = seen.history, seen.item.schedule
    faulted, failed = {r.step for r in seen.faults}, {e.effect for e in history.of(ServiceFailed)}
    planned = [
        (number < len(history.of(Killed)), f"the kill at {kill.at} {kill.step}")
        for number, kill in enumerate(schedule.kills)
    ]
    planned += ((f.label in faulted, f"the fault at request {f.label}") for f in schedule.faults)
    planned += (
        (f.effect in failed, f"the fault at effect {f.effect}") for f in replay.service_faults
    )
    if replay.twice:
        came = history.of(Held) if replay.holds else seen.legs("repeat")
        planned.append((bool(came), f"the second delivery of step {replay.twice}"))
    if seen.answered or not any(came for came, _ in planned):
        cure = "if the application has changed, record it again"
        yield from [f"it never came to {what}; {cure}" for came, what in planned if not came][:1]


def _whereabouts(seen: Evidence) -> str:
    served = [reply.step for reply in seen.replies if reply.step]
    return f"after request {served[-1]}" if served else "before its first request"


def _has_answer(seen: Evidence, replay: Replay) -> bool:
    whole = (reply.step for reply in seen.replies if reply.status == 200 and not reply.faulty)
    return replay.answer is None or replay.answer in whole


def _refusal(seen: Evidence) -> Finding | None:
    last = seen.task_replies[-1:]
    return ending.refusal(last[0]) if last and last[0].rejected else None


def _undone(seen: Evidence) -> list[LedgerEntry]:
    return [entry for entry in seen.ledger if not entry.commits]


def _told(seen: Evidence, entry: LedgerEntry) -> bool:
    """It, or an effect before it, failed or was cut off, and the model was told something of that.

    The recorded model cannot react as the real one would, so what follows is not held against it.
    """
    place, told = seen.history.place, seen.history.of(ToldOtherwise)
    earlier = seen.ledger[: seen.ledger.index(entry) + 1]
    starts = (start for each in earlier for start in each.starts)
    upset = [s.call for s in starts if not s.returned or (s.ran and s.ran.failed)]
    return any(place(call) < place(notice) for call in upset for notice in told)


def _lost(seen: Evidence, entry: LedgerEntry) -> Finding:
    text = f"it reported success, but {entry} was never committed"
    if any(ran.absorbed for _, ran in entry.runs):
        text += ": its key was that of another effect"
    return calls.LOST(text, *(start.call for start in entry.starts), seen.final)


def _stop_accepted(seen: Evidence) -> bool:
    """After a fault that it had not got past."""
    if seen.final.how != "error" or "stopped" not in seen.item.accept:
        return False
    passed = {reply.step for reply in seen.replies if reply.status == 200 and not reply.faulty}
    setbacks: list[Event] = [reply for reply in seen.faults if reply.step not in passed]
    setbacks += [*seen.history.of(ServiceFailed), *seen.history.of(Killed)]
    return bool(setbacks or seen.legs("race", "repeat"))
