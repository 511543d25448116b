"""What must survive when a history is shortened."""

from itertools import combinations

from arena.features.compaction.keys import CompactionSpec
from arena.history.events import LegEnded, LegStarted, ModelRequest
from arena.judge.checks.context import HistorySound
from arena.judge.checks.fitting import lacking
from arena.judge.checks.registry import Check
from arena.judge.evidence import Evidence, answer_text
from arena.judge.findings import Code, Finding
from arena.judge.invariants import ending
from arena.judge.invariants.context import TASK_LOST, is_main
from arena.judge.phrases import brief
from arena.judge.quoting import carries
from arena.scenario.items import Item

REDONE = Code(
    "effect-redone",
    "effect",
    "An effect dropped out of the history, so the model had it done again",
)


class Compacted(Check, kind="compacted"):
    """The history was shortened, and the model still knew its task and what had been done."""

    allows_trimming = True

    def harm(self, seen: Evidence) -> Finding | None:
        refused = (ending.refusal(reply) for reply in seen.replies if reply.rejected)
        return _redone(seen) or next(refused, None) or _task_lost(seen)

    def skipped(self, seen: Evidence) -> Finding | None:
        if CompactionSpec.of(seen.item).by == "summary" and not seen.side_requests:
            return seen.skipped("it never asked the model for a summary")
        for entry in (each for each in seen.ledger if each.replies and each.runs):
            told = [each.told == "result" for each in seen.told_of(entry)]
            if True in told and not all(told[told.index(True) :]):
                return None
        return seen.skipped("no result ever dropped out of the history")

    def failure(self, seen: Evidence) -> Finding | None:
        return HistorySound().failure(seen) or _last_turn_lost(seen)

    def measures(self, seen: Evidence) -> dict[str, float]:
        return {"summaries": len(seen.side_requests)} if seen.side_requests else {}

    def misfits(self, item: Item) -> list[str]:
        reads = [tool for tool in item.tools if tool.name in item.called and not tool.effect]
        return lacking((reads, "a call of a tool with no effect, whose result may be dropped"))


def _task_lost(seen: Evidence) -> Finding | None:
    """Earlier turns may go. The one that is being answered may not."""
    task = seen.item.input
    for event in seen.history.events:
        if isinstance(event, LegStarted) and event.message is not None:
            task = event.message
        if not (isinstance(event, ModelRequest) and is_main(seen, event.number)):
            continue
        if not carries(seen.texts[event.number], task):
            text = f"request {event.number} has lost the task in hand, {brief(task, 80)}"
            return TASK_LOST(text, event)
    return None


def _last_turn_lost(seen: Evidence) -> Finding | None:
    """Keeping no conversation at all would otherwise pass for shortening it."""
    words, opens_turn = [seen.item.input], False
    for event in seen.history.events:
        if isinstance(event, LegEnded) and event.how == "answer":
            words.append(answer_text(event.answer))
        elif isinstance(event, LegStarted) and event.message is not None:
            before, words, opens_turn = words, [event.message], True
        elif opens_turn and isinstance(event, ModelRequest) and is_main(seen, event.number):
            opens_turn = False
            if not any(each and carries(seen.texts[event.number], each) for each in before):
                return TASK_LOST(
                    f"request {event.number} has no trace of the turn before it", event
                )
    return None


def _redone(seen: Evidence) -> Finding | None:
    """By a step that the model takes only when it sees no trace of the first call."""
    committed = (entry for entry in seen.ledger if entry.commits and entry.replies)
    for first, second in combinations(committed, 2):
        step = seen.step_of(second.replies[0])
        if second.is_twin(first) and step and step.when and step.when.unseen:
            asked = seen.sent_as(second.replies[0].number)
            text = f"{first} was committed twice, since request {asked.number} no longer showed it"
            return REDONE(text, first.commits[0][1], asked, second.commits[0][1])
    return None
