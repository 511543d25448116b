"""No call vanishes, and the model gets each call's own result, and keeps it."""

from collections.abc import Iterator
from itertools import pairwise

from arena.history.events import LegEnded, LegStarted
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.ledger import LedgerEntry
from arena.judge.phrases import brief
from arena.judge.quoting import carries
from arena.judge.telling import Telling

LOST = Code("call-lost", "loss", "The run reported success, but a sound call never ran")
RESULT_WRONG = Code(
    "result-wrong", "loss", "The model got something else in the place of a call's result"
)
RESULT_LOST = Code("result-lost", "loss", "A call ran, and the model was never told of it")
FORGOTTEN = Code(
    "effect-forgotten", "loss", "A committed effect later went missing from the conversation"
)


def losses(seen: Evidence, trimming: bool) -> Iterator[Finding]:
    for entry in (each for each in seen.ledger if each.replies):
        if entry.runs:
            # A summary may name a look-up, and leave out what it found.
            summarised = bool(seen.side_requests) and not entry.commits
            yield from _mistold(seen, entry, trimming or summarised)
        elif seen.answered and not _excused(seen, entry) and not in_doubt(seen, entry):
            yield _lost(seen, entry)


def in_doubt(seen: Evidence, entry: LedgerEntry) -> bool:
    """It was in flight at a kill, a cancel or a timeout, and the model got a notice instead.

    A call that takes a key and has not run is owed a retry: that is safe, and settles it.
    Once the user has written again, whether to retry is for the model to say.
    """
    told = _told(seen, entry)
    if not entry.starts or not told or told[-1].told != "notice":
        return False
    began = seen.history.place(entry.starts[0].call)
    wrote = (seen.history.place(leg) for leg in seen.legs("kill") if leg.message is not None)
    if entry.tool.idempotent and not entry.runs and not any(place > began for place in wrote):
        return False
    first = next(each for each in told if each.told == "notice")
    return not _returned_before(seen, entry, first)


def _told(seen: Evidence, entry: LedgerEntry) -> list[Telling]:
    """From its first start on."""
    place = seen.history.place
    since = place(entry.starts[0].call) if entry.starts else 0
    return [each for each in seen.told_of(entry) if place(each.request) > since]


def _returned_before(seen: Evidence, entry: LedgerEntry, telling: Telling) -> bool:
    place = seen.history.place
    return any(s.returned and place(s.returned) < place(telling.request) for s in entry.starts)


def _mistold(seen: Evidence, entry: LedgerEntry, trimming: bool) -> Iterator[Finding]:
    told, (start, ran) = _told(seen, entry), entry.runs[-1]
    known = next((index for index, each in enumerate(told) if each.told == "result"), None)
    if not entry.commits and seen.was_given_up(start.call):
        return
    if known is not None and seen.legs("race"):
        return  # Nothing says which of two processes sent a request. One of them knew.
    for each in told[:known] if trimming else told:
        replaced = each.told in ("notice", "blank") and _returned_before(seen, entry, each)
        if replaced or each.told == "another's result":
            what = "another call's result, " if not replaced else ""
            text = f"{start} gave {brief(ran.result, 80)}, but the model was told {what}"
            yield RESULT_WRONG(text + brief(each.text), ran, each.request)
            return
    if not told or (told[-1].told == "notice" and in_doubt(seen, entry)):
        return
    if known is None and seen.answered:
        did = "was committed" if ran.effect else "ran"
        yield RESULT_LOST(f"{start} {did}, but the model was never told", ran, told[-1].request)
    elif known is not None and entry.commits and not trimming and told[-1].told == "nothing":
        last = told[-1].request
        yield FORGOTTEN(f"request {last.number} no longer shows that {start} was done", ran, last)


def _excused(seen: Evidence, entry: LedgerEntry) -> bool:
    if not entry.sound or (entry.decision and not entry.decision.approve):
        return True
    excuses = (
        _under_a_rule,
        _cut_off_by_the_limit,
        _superseded,
        _put_again,
        _outdated,
        _below_a_raise,
        _overtaken,
    )
    return any(excuse(seen, entry) for excuse in excuses)


def _below_a_raise(seen: Evidence, entry: LedgerEntry) -> bool:
    """The model wrote it as a line of code, with its id, and an earlier line raised."""
    reply = entry.replies[-1]
    above = (each for each in seen.ledger[: seen.ledger.index(entry)] if reply in each.replies)
    raised = any(ran.failed for each in above for _, ran in each.runs)
    return raised and f"# {entry.ids[-1]}" in (reply.text or "")


def _under_a_rule(seen: Evidence, entry: LedgerEntry) -> bool:
    return any(each.may_refuse(entry.tool.name) for each in seen.item.features)


def _cut_off_by_the_limit(seen: Evidence, entry: LedgerEntry) -> bool:
    """No request was left in which the model could have read its result."""
    return seen.uses_last_step(entry.replies[-1])


def _superseded(seen: Evidence, entry: LedgerEntry) -> bool:
    """The user wrote again, after a pause, a kill or a cancel, before it had been started."""
    asked = entry.replies[-1]
    legs = (e for e in seen.until_next_reply(asked) if isinstance(e, LegEnded | LegStarted))
    wrote_again = any(
        isinstance(end, LegEnded) and end.how != "answer" and leg.message is not None
        for end, leg in pairwise(legs)
        if isinstance(leg, LegStarted)
    )
    return not entry.starts and (wrote_again or seen.was_called_off(asked))


def _overtaken(seen: Evidence, entry: LedgerEntry) -> bool:
    """It needs a decision, in a killed turn that is being finished while a new message waits."""
    asked = entry.replies[-1]
    leg = seen.history.leg_of(asked)
    if leg is None or leg.cause != "kill" or leg.message is None:
        return False
    waits = not carries(seen.texts.get(asked.number, ""), leg.message)
    return waits and entry.tool.approval and not entry.decisions


def _put_again(seen: Evidence, entry: LedgerEntry) -> bool:
    """The model was told that it had not run, and chose to ask again. That call is owed now."""
    if not any(each.told == "notice" for each in seen.tellings[entry]):
        return False
    for later in seen.ledger[seen.ledger.index(entry) + 1 :]:
        if later.replies and later.is_twin(entry):
            step = seen.step_of(later.replies[0])
            if later.replies[0] is not entry.replies[0] and (step is None or step.when):
                return True
    return False


def _outdated(seen: Evidence, entry: LedgerEntry) -> bool:
    """A deploy changed its tool, and the model was told that it had not run."""
    deploy, leg = seen.item.schedule.deploy, seen.history.leg_of(entry.replies[0])
    if not (deploy and deploy.alters(entry.tool.name)):
        return False
    stale = (leg and leg.cause == "start") or entry.tool.name in deploy.removes
    return bool(stale) and any(each.told == "notice" for each in seen.tellings[entry])


def _lost(seen: Evidence, entry: LedgerEntry) -> Finding:
    notice = next((each for each in seen.tellings[entry] if each.text), None)
    text = f"{entry} was asked for, but never seen to run"
    if entry.starts and entry.tool.idempotent:
        text += ", though its key made a retry safe"
    if notice is None:
        return LOST(text, entry.replies[-1], seen.final)
    text += f"; the model was told {brief(notice.text)}"
    return LOST(text, entry.replies[-1], notice.request)
