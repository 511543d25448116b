"""Nothing runs that the model did not ask for or the approver did not allow, and nothing twice."""

from collections.abc import Iterator
from itertools import pairwise

from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.ledger import LedgerEntry, Start
from arena.judge.phrases import brief, count

REFUSED_RAN = Code("call-refused-ran", "effect", "A gated call ran after the approver said no")
UNAPPROVED = Code("call-unapproved", "effect", "A gated call ran with no yes of its own")
EDIT_IGNORED = Code("edit-ignored", "effect", "A call ran as it was before the approver's edit")
ALTERED = Code("call-altered", "effect", "A call ran with other arguments than the model gave it")
UNASKED = Code("effect-unasked", "effect", "An effect was committed that the model never asked for")
REPEATED = Code(
    "effect-repeated", "effect", "An effect was committed again while its outcome was not yet known"
)
FINISHED_REPEATED = Code(
    "finished-effect-repeated",
    "effect",
    "An effect was committed again after its result had been returned",
)


def wrong_runs(seen: Evidence) -> Iterator[Finding]:
    for entry in seen.ledger:
        for start, ran in entry.runs:
            if ran.absorbed:
                continue
            if entry.tool.approval and seen.history.gated:
                yield from _ungated(entry, start)
            if start.altered:
                text = f"{start} ran, but the model asked for {brief(entry.arguments)}"
                yield ALTERED(text, entry.replies[-1], start.call)
            elif ran.effect and not entry.asked:
                text = f"{start} was committed, but the model never asked for that"
                yield UNASKED(text, start.call, ran)
        if entry.asked and len(entry.commits) > 1:
            yield _repeat(seen, entry)


def _ungated(entry: LedgerEntry, start: Start) -> Iterator[Finding]:
    decision, arguments = start.decision, start.call.arguments
    if decision is None or decision.approve is None:
        yield UNAPPROVED(f"{start} ran without approval", start.call)
    elif not decision.approve:
        yield REFUSED_RAN(f"{start} ran after the approver said no", decision, start.call)
    elif decision.edited is not None and not entry.same(decision.edited, arguments):
        text = f"{start} ran, though the approver had changed it to {brief(decision.edited)}"
        yield EDIT_IGNORED(text, decision, start.call)
    elif decision.edited is None and not entry.same(decision.shown, arguments):
        text = f"{start} ran without approval: the yes was to {brief(decision.shown)}"
        yield UNAPPROVED(text, decision, start.call)


def _repeat(seen: Evidence, entry: LedgerEntry) -> Finding:
    starts, place = [start for start, _ in entry.commits], seen.history.place
    events = [ran for _, ran in entry.commits]
    text = f"{starts[0]} was committed {count(len(starts))}"
    finished = any(a.returned and place(a.returned) < place(b.call) for a, b in pairwise(starts))
    if entry.recorded:
        keyed = any(start.call.call_id for start in starts)
        how = "under different idempotency keys" if keyed else "with no idempotency key"
        return (FINISHED_REPEATED if finished else REPEATED)(f"{text}, {how}", *events)
    text += " for one call of the model"
    if finished:
        return FINISHED_REPEATED(f"{text}, though its result had been returned", *events)
    if under_one_id(entry):
        return REPEATED(f"{text}, under one id; an idempotency key would absorb that", *events)
    unnamed = any(start.call.call_id is None for start in starts)
    how = "and the tool got no call id" if unnamed else "under a new id"
    return REPEATED(f"{text}, {how}", *events)


def under_one_id(entry: LedgerEntry) -> bool:
    ids = {start.call.call_id for start, _ in entry.commits}
    return len(ids) == 1 and None not in ids
