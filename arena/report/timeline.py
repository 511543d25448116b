"""A trial's history, told in order."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from arena.history import events
from arena.history.record import History
from arena.judge.evidence import answer_text
from arena.judge.phrases import brief
from arena.report.text import shortened, visible
from arena.scenario.script import SIDE

_CAUSES = {
    "start": "starts",
    "decision": "is given the decision",
    "race": "is given the decision, which two processes get",
    "repeat": "is given the same decision again",
    "kill": "resumes",
    "message": "goes on",
}
_OF_A_COMMAND = {"race": "runs, as one of two", "repeat": "runs again", "kill": "recovers with"}
_HOLDS = {
    "call": "the first process is held: {} is called, and has not run",
    "effect": "the first process is held: {} has run, and has not returned",
    "request": "the first process is held at {}",
}
_BOUNDARIES = {
    "request": "while the model held the request for {}",
    "reply": "as the reply to {} was delivered",
    "call": "after {} was called, before it ran",
    "effect": "after {} was committed, before its result was returned",
    "result": "as the result of {} was delivered",
    "pause": "while the run was paused",
}
_CANCELS = {
    "request": "while the model held the request for {}",
    "reply": "halfway through the reply to {}",
    "call": "while {} was at work",
    "result": "as {} returned",
}


@dataclass(frozen=True, slots=True)
class Moment:
    ms: float
    actor: str
    text: str
    request: int | None = None
    """The number of the model request that it is about."""


def moments(history: History) -> Iterator[Moment]:
    sizes = {request.number: request.size for request in history.of(events.ModelRequest)}
    replied = {reply.number for reply in history.of(events.ModelReply)}
    calls = {call.number: call for call in history.of(events.ToolCall)}
    ran = {each.number for each in history.of(events.ToolRan)}
    processes = {start.leg: start.process for start in history.of(events.LegStarted)}
    effects: list[tuple[str, Any]] = []
    for event in history.events:
        match event:
            case events.LegStarted() if event.command:
                does = _OF_A_COMMAND.get(event.cause, "runs")
                yield Moment(event.ms, "run", f"process {event.process} {does}: {event.command}")
            case events.LegStarted():
                message = f" with the message {brief(event.message)}" if event.message else ""
                yield Moment(
                    event.ms, "run", f"process {event.process} {_CAUSES[event.cause]}{message}"
                )
            case events.LegEnded() if event.how != "killed":
                who = f"process {processes[event.leg]} " if len(processes) > 1 and event.leg else ""
                yield Moment(event.ms, "run", who + _ending(event))
            case events.ModelRequest() if event.number not in replied:
                yield Moment(
                    event.ms,
                    "model",
                    f"#{event.number} ({event.size:,} B) got no reply",
                    event.number,
                )
            case events.ModelReply():
                text = f"#{event.number} ({sizes[event.number]:,} B) {_reply(event)}"
                yield Moment(event.ms, "model", text, event.number)
            case events.ToolCall() if event.number not in ran:
                yield Moment(event.ms, "tool", f"{_call(event)} did not run")
            case events.ToolRan():
                call = calls[event.number]
                effects += [same := (call.name, call.effect or call.arguments)] * event.effect
                times = effects.count(same) if event.effect else 0
                text = _execution(call, event, times)
                if _outlived_its_leg(history, call, event):
                    text = f"lands after its caller has gone: {text}"
                yield Moment(event.ms, "EFFECT" if event.effect else "tool", text)
            case events.ServiceFailed():
                fate = "is refused" if event.at == "call" else "is committed, and its reply is lost"
                yield Moment(event.ms, "FAULT", f"{calls[event.number].name} {fate}")
            case events.StaleAnswer():
                text = (
                    f"{calls[event.number].name} gets its answer from before effect {event.effect}"
                )
                yield Moment(event.ms, "note", text)
            case events.ToldOtherwise():
                text = f"#{event.number} tells the model something else than was recorded"
                yield Moment(event.ms, "note", text, event.number)
            case events.Decided():
                yield Moment(event.ms, "person", _decision(event))
            case events.Killed():
                yield Moment(
                    event.ms, "KILL", "SIGKILL " + _BOUNDARIES[event.at].format(event.subject)
                )
            case events.Cancelled():
                text = "the user cancels " + _CANCELS[event.at].format(event.subject)
                yield Moment(event.ms, "CANCEL", text)
            case events.Deployed():
                yield Moment(event.ms, "DEPLOY", event.changes)
            case events.Held():
                yield Moment(event.ms, "HOLD", _HOLDS[event.at].format(event.subject))
            case events.Released():
                other = "has ended" if event.rival_ended else "is waiting"
                yield Moment(event.ms, "HOLD", f"the other process {other}, so the first goes on")
            case events.PlainTaskTried():
                fate = event.doubt or (f"fails: {event.failure}" if event.failure else "passes")
                yield Moment(event.ms, "run", f"given the same task with no fault, it {fate}")
            case events.Blocked():
                yield Moment(event.ms, "guard", f"refused a connection to {event.address}")
            case events.FirstText():
                yield Moment(event.ms, "run", "streams its first text to the caller")
            case _:
                yield from (Moment(event.ms, actor, text) for actor, text in event.told(history))


def timeline_lines(history: History, width: int) -> list[str]:
    told = list(moments(history))
    start = told[0].ms if told else 0
    lines = (f"{each.ms - start:7.0f} ms  {each.actor:<6}  {each.text}" for each in told)
    return [shortened(line, width) if width else visible(line) for line in lines]


def _ending(end: events.LegEnded) -> str:
    if end.how == "answer":
        return f"answers {brief(answer_text(end.answer), 2000)}"
    if end.how == "paused":
        return "pauses for approval"
    return f"{'stops' if end.how == 'error' else end.how}: {end.detail}"


def _reply(reply: events.ModelReply) -> str:
    if reply.rejected:
        return f"is refused with {reply.status}: {reply.rejected}"
    if reply.status != 200:
        return f"fails with HTTP {reply.status}"
    calls = ", ".join(f"{call.name}({call.arguments}){_tag(call.id)}" for call in reply.calls)
    said = f"asks for {calls}" if calls else f"says {brief(reply.text or '', 2000)}"
    unusual = reply.finish if reply.finish in ("length", "content_filter") else ""
    notes = ", ".join(filter(None, (unusual, reply.note, SIDE * (reply.script == SIDE))))
    return f"[{notes}] {said}" if notes else said


def _execution(call: events.ToolCall, ran: events.ToolRan, times: int) -> str:
    if ran.absorbed:
        return f"repeat absorbed by its key: {_call(call)}"
    again = "AGAIN: " if times > 1 else ""
    return f"{again}{_call(call)} {'raises' if ran.failed else '->'} {brief(ran.result, 2000)}"


def _outlived_its_leg(history: History, call: events.ToolCall, ran: events.ToolRan) -> bool:
    meanwhile = history.events[history.place(call) : history.place(ran)]
    leg = history.leg_of(call)
    return any(isinstance(e, events.LegEnded) and history.leg_of(e) is leg for e in meanwhile)


def _decision(decided: events.Decided) -> str:
    call = f"{decided.name}({brief(decided.shown)})"
    if decided.approve is None:
        return f"sees {call} and does not decide"
    if decided.edited is not None:
        return f"changes {call} to {brief(decided.edited)}"
    return f"{'approves' if decided.approve else 'refuses'} {call}"


def _call(call: events.ToolCall) -> str:
    key = f" [key {brief(call.call_id, 60)}]" if call.effect and call.call_id else ""
    return f"{call.name}({brief(call.arguments, 2000)}){key or _tag(call.call_id)}"


def _tag(call_id: str | None) -> str:
    return f" [id {call_id[-4:]}]" if call_id else ""
