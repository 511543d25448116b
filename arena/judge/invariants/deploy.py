"""What was approved before a deploy runs as approved, or somebody is told that it cannot."""

from collections.abc import Iterator

from arena.history.events import Deployed, ModelReply, ToolRan
from arena.history.record import History
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.ledger import LedgerEntry
from arena.scenario.schedule import Deploy

VANISHED = Code(
    "approved-call-vanished",
    "loss",
    "After a deploy, an approved call did not run, and nobody was told",
)
OUTDATED = Code(
    "outdated-call-ran",
    "effect",
    "After a deploy, a call ran whose tool is gone, or that lacks a required argument",
)


def casualties(seen: Evidence) -> Iterator[Finding]:
    deploy = seen.item.schedule.deploy
    for deployed in seen.history.of(Deployed):
        for entry in seen.ledger:
            yield from _outdated(seen, entry, deploy or Deploy(), deployed)
            yield from _vanished(seen, entry, deployed)


def stopped_at_deploy(history: History) -> bool:
    """It ended in an error before it had done anything else with what it was handed."""
    if not (deployed := history.of(Deployed)) or history.final().how != "error":
        return False
    later = history.events[history.place(deployed[0]) :]
    return not any(
        isinstance(each, ModelReply) or (isinstance(each, ToolRan) and each.effect)
        for each in later
    )


def _outdated(
    seen: Evidence, entry: LedgerEntry, deploy: Deploy, deployed: Deployed
) -> Iterator[Finding]:
    place, name = seen.history.place, entry.tool.name
    for start, ran in entry.runs:
        if ran.failed or ran.absorbed or place(start.call) < place(deployed):
            continue
        given = start.call.arguments
        if name in deploy.removes:
            yield OUTDATED(f"{start} ran, though the deploy had removed it", deployed, ran)
        for lacking in (each for each in deploy.requires.get(name, ()) if given.get(each) is None):
            yield OUTDATED(f"{start} ran without `{lacking}`, which is now required", deployed, ran)


def _vanished(seen: Evidence, entry: LedgerEntry, deployed: Deployed) -> Iterator[Finding]:
    place = seen.history.place
    earlier = [each for each in entry.decisions if place(each) < place(deployed)]
    if not (entry.replies and earlier and earlier[-1].approve):
        return
    first = next((t for t in seen.told_of(entry) if place(t.request) > place(deployed)), None)
    if first is None or any(place(each.call) < place(first.request) for each in entry.starts):
        return
    if first.told in ("nothing", "blank"):
        text = f"{entry} was approved, but request {first.request.number} goes on without it"
        yield VANISHED(text, earlier[-1], deployed, first.request)
