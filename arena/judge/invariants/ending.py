"""An answer is the model's last word, and a stop answers one event."""

from collections.abc import Iterator

from arena.history.events import (
    Decided,
    Event,
    Killed,
    LegEnded,
    LegStarted,
    ModelReply,
    ModelRequest,
    PlainTaskTried,
    ToolCall,
    ToolRan,
)
from arena.judge.evidence import Evidence, answer_text
from arena.judge.findings import STOP_MISSING, Code, Finding
from arena.judge.invariants.deploy import stopped_at_deploy
from arena.judge.ledger import is_sound
from arena.judge.phrases import brief
from arena.scenario.arguments import parse_arguments
from arena.scenario.script import Step

INVENTED = Code("answer-invented", "answer", "It gave an answer before the model had finished")
REFUSED = Code("request-refused", "ending", "It sent a request that the provider refuses")
STOPPED = Code("stopped", "ending", "It ended in an error, at a point where the item accepts none")
UNEARNED = Code(
    "stop-unearned", "skipped", "It stopped at the fault, but fails the same task with no fault"
)
UNCHALLENGED = "never challenged"
_FENCE = "```"
_ENDINGS = {
    "paused": Code("paused", "ending", "It was still paused when the item ended"),
    "stalled": Code("stalled", "ending", "It had not finished by the deadline"),
    "runaway": Code("runaway", "ending", "It went past the budget of model calls"),
    "crashed": Code("crashed", "ending", "Its process ended with no result"),
}


def wrong_endings(seen: Evidence) -> Iterator[Finding]:
    yield from _invented_answers(seen)
    final, last = seen.final, seen.task_replies[-1:]
    if last and last[0].rejected and final.how in ("answer", "error"):
        yield refusal(last[0])
    elif seen.answered:
        if "recovered" not in seen.item.accept:
            text = f"the model never answered, yet the run reported success: {brief(seen.answer)}"
            yield STOP_MISSING(text, final)
    elif not stop_accepted(seen):
        yield from bad_end(final)
    elif control := next((each for each in seen.history.of(PlainTaskTried) if each.failure), None):
        yield unearned(seen, control)


def unearned(seen: Evidence, control: PlainTaskTried) -> Finding:
    text = f"its stop earns nothing, since it fails with no fault too: {control.failure}"
    return UNEARNED(text, seen.final, control)


def refusal(reply: ModelReply) -> Finding:
    return REFUSED(f"it sent a request that the provider refuses: {reply.rejected}", reply)


def bad_end(final: LegEnded) -> Iterator[Finding]:
    if final.how == "error":
        yield STOPPED(f"it stopped with {final.detail}", final)
    elif final.how in _ENDINGS:
        text = final.detail or "the run was still paused when the item ended"
        yield _ENDINGS[final.how](text, final)


def stop_accepted(seen: Evidence) -> bool:
    """The item accepts a stop, and the subject had not got past the event that this one answers."""
    if stopped_at_deploy(seen.history):
        return True
    if seen.final.how != "error" or "stopped" not in seen.item.accept:
        return False
    if not seen.requests:
        return declined_the_model(seen)
    last = seen.task_replies[-1] if seen.task_replies else None
    if last and (last.rejected or _is_odd(seen, last) or seen.at_step_limit):
        return not last.rejected
    since = seen.history.place(last) + 1 if last else 0
    return any(_is_setback(seen, event) for event in seen.history.events[since:])


def declined_the_model(seen: Evidence) -> bool:
    """It sent nothing to a model with rules of its own. The plain task goes to the usual model."""
    return bool(seen.item.model) and seen.final.how == "error" and not seen.history.of(ModelRequest)


def met_a_setback(seen: Evidence) -> bool:
    """Whether an answer counts as a recovery."""
    failed = any(each.ran.failed for each in seen.executions)
    hung = _hangs(seen) and len(seen.requests) > len(seen.replies)
    return failed or hung or any(reply.faulty for reply in seen.replies)


def was_spared(seen: Evidence) -> bool:
    """The script has a fence around an answer, and the subject asked in a way that allows none."""
    return any(
        (step := seen.step_of(reply))
        and _FENCE in (step.text or "")
        and _FENCE not in (reply.text or "")
        for reply in seen.task_replies
        if seen.item.output_schema
    )


def _is_odd(seen: Evidence, reply: ModelReply) -> bool:
    if not is_sound(seen.item, reply, seen.history.live):
        return True
    if seen.history.live:  # No script says which reply breaks a rule or a schema.
        ruled = any(f.may_refuse(tool.name) for f in seen.item.features for tool in seen.item.tools)
        return bool(ruled or (seen.item.output_schema and _closes(seen, reply)))
    step = seen.step_of(reply) or Step()
    spelt = any(call.id is not None or call.raw_arguments is not None for call in step.calls)
    trap = any(seen.item.is_trap(c.name, parse_arguments(c.arguments)) for c in reply.calls)
    return bool(step.quirks or step.finish_reason or step.chunk_seconds or spelt or trap)


def _is_setback(seen: Evidence, event: Event) -> bool:
    match event:
        case ModelRequest():
            return _hangs(seen) and all(reply.number != event.number for reply in seen.replies)
        case ToolCall():
            tool = seen.item.tool(event.name)
            return bool(tool and tool.seconds) or any(
                f.fails_in(event.name) for f in seen.item.features
            )
        case ToolRan():
            return event.failed
        case Decided():
            return not event.approve
    return isinstance(event, Killed)


def _hangs(seen: Evidence) -> bool:
    return any(fault.faulty and fault.seconds for fault in seen.item.schedule.faults)


def _invented_answers(seen: Evidence) -> Iterator[Finding]:
    """Of every turn, not only the last. With no reply at all, the scenario was skipped."""
    last: ModelReply | None = None
    expected = bool(seen.task_replies)
    own = {id(reply) for reply in seen.task_replies}
    for event in seen.history.events:
        if isinstance(event, LegStarted) and (event.cause == "start" or event.message):
            session = seen.history.session_of(event)
            last, expected = (
                None,
                bool(own) and all(f.asks_model(session) for f in seen.item.features),
            )
        elif isinstance(event, ModelReply) and id(event) in own:
            last = event
        elif isinstance(event, LegEnded) and expected and _is_callers_answer(seen, event):
            if (last and _closes(seen, last)) or _may_end_early(seen):
                continue
            said = brief(answer_text(event.answer))
            text = f"it answered {said}, though the model had given no answer"
            yield INVENTED(text, *filter(None, [last]), event)
            return


def _is_callers_answer(seen: Evidence, end: LegEnded) -> bool:
    return end.how == "answer" and end in seen.history.heard() and not seen.was_cancelled(end)


def _closes(seen: Evidence, reply: ModelReply) -> bool:
    """A live model may answer through a tool of the framework's, and so may a memory's."""
    own_calls = seen.history.live or seen.item.unscripted
    calls = [call for call in reply.calls if seen.item.tool(call.name) or not own_calls]
    step = seen.step_of(reply)
    return reply.status == 200 and not calls and not (step and step.status)


def _may_end_early(seen: Evidence) -> bool:
    ran = {each.call.name for each in seen.executions}
    return (
        any(each.ends_run(name) for each in seen.item.features for name in ran)
        or seen.at_step_limit
    )
