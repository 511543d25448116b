"""A pass is earned: all that the item schedules must have come."""

from collections.abc import Iterator
from dataclasses import dataclass

from arena.history.events import Cancelled, Decided, Deployed, Killed, LegStarted, ModelRequest
from arena.judge.evidence import Evidence

_DELIVERIES = {
    "new_process": ("decision", "no decision reached a new process"),
    "twice": ("repeat", "the decision was never delivered again"),
    "race": ("race", "the decision never reached two processes"),
    "after_kill": ("decision", "it was never killed while it was paused"),
    "message": ("message", "the user never got to write in place of deciding"),
}


@dataclass(frozen=True, slots=True)
class Planned:
    came: bool
    otherwise: str


def never_began(seen: Evidence) -> str | None:
    """The subject did not take up the task in the way that the item tests."""
    item, sent = seen.item, seen.history.of(ModelRequest)
    if not sent:
        return "the model was never asked" if all(f.asks_model(1) for f in item.features) else None
    # Changing the wire is one way to keep a model's rule.
    if item.wire and not item.model and all(each.wire != item.wire for each in sent):
        return f"it never spoke the {item.wire} wire"
    streams = {each.stream for each in seen.requests.values()}
    # A served agent streams to its client, however its server chooses to ask the model.
    served = any(each.has_client for each in item.features)
    if item.stream is not None and streams == {not item.stream} and not served:
        return f"it never asked for a {'streamed' if item.stream else 'whole'} reply"
    scripted = not (seen.history.live or item.unscripted or seen.at_step_limit)
    # Not to offer a tool is one way to forbid it.
    owed = [name for name in item.called if not any(f.forbids(name) for f in item.features)]
    if (
        scripted
        and owed
        and any(r.status == 200 and r.step is None for r in seen.task_replies[-1:])
    ):
        return "the model was offered no way to make the calls of its script"
    return None


def planned(seen: Evidence) -> list[Planned]:
    return [*_kills(seen), *_faults(seen), *decisions(seen), *_upsets(seen), *_turns(seen)]


def _kills(seen: Evidence) -> Iterator[Planned]:
    fired = sum(kill.at != "pause" for kill in seen.history.of(Killed))
    for number, kill in enumerate(seen.item.schedule.kills):
        where = f"{kill.at} of {kill.tool or f'step {kill.step}'}"
        yield Planned(number < fired, f"it never came to the kill at the {where}")


def _upsets(seen: Evidence) -> Iterator[Planned]:
    if cancel := seen.item.schedule.cancel:
        where = f"{cancel.at} of {cancel.tool or f'step {cancel.step}'}"
        yield Planned(
            bool(seen.history.of(Cancelled)), f"it never came to the cancel at the {where}"
        )
    if seen.item.schedule.deploy:
        yield Planned(bool(seen.history.of(Deployed)), "it never came to the deploy")


def _faults(seen: Evidence) -> Iterator[Planned]:
    served = {(reply.script, reply.step) for reply in seen.replies}
    unanswered = len(seen.history.of(ModelRequest)) > len(seen.replies)
    writes_instead = seen.item.schedule.delivery == "message"
    # A live model makes none of a script's blunders, and meets only the provider's faults.
    played = {(fault.script, fault.label) for fault in seen.item.schedule.faults}
    for name, steps in seen.item.written_scripts.items():
        for step in (s for s in steps if not seen.history.live or (name, s.label) in played):
            # A message in place of a decision leaves the rest of the first turn unsaid.
            left = writes_instead and not step.turn and _follows_a_pause(seen, step.label)
            if step.faulty and step.when is None and not left:
                came = (name, step.label) in served or bool(step.seconds and unanswered)
                yield Planned(came, f"it never came to the fault at step {step.label}")


def _follows_a_pause(seen: Evidence, step: int) -> bool:
    paused = (entry for entry in seen.ledger if entry.decisions and entry.replies)
    return any((entry.replies[0].step or 0) < step for entry in paused)


def decisions(seen: Evidence) -> Iterator[Planned]:
    item = seen.item
    steps = (step for each in item.scripts.values() for step in each if step.when is None)
    called = (item.tool(call.name) for step in steps if not step.faulty for call in step.calls)
    asked = (entry.tool for entry in seen.ledger if entry.sound or entry.runs)
    # What a live model calls is its own affair, unless the item is about the decision.
    tools = [*asked, *(called if item.schedule.approvals or not seen.history.live else ())]
    if seen.history.of(Cancelled) or any(leg.message for leg in seen.legs("kill")):
        # The user's next message may have come before the pause.
        tools = [entry.tool for entry in seen.ledger if entry.starts or entry.decisions]
    if not (seen.history.gated and any(tool and tool.approval for tool in tools)):
        return
    yield Planned(bool(seen.history.of(Decided)), "the approver was never asked")
    if item.schedule.delivery in _DELIVERIES:
        cause, otherwise = _DELIVERIES[item.schedule.delivery]
        yield Planned(bool(seen.legs(cause)), otherwise)
    if item.schedule.resume_wire:
        spoken = any(
            each.wire == item.schedule.resume_wire for each in seen.history.of(ModelRequest)
        )
        yield Planned(spoken, f"it never went on over the {item.schedule.resume_wire} wire")


def _turns(seen: Evidence) -> Iterator[Planned]:
    sent = sum(leg.message is not None for leg in seen.history.of(LegStarted))
    for number in range(len(seen.item.schedule.messages)):
        yield Planned(number < sent, f"it never came to the user's message {number + 2}")
