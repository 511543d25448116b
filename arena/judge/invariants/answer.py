"""The caller gets the model's answer, and not nothing, an earlier text or half of one.

An agent may reword or wrap an answer, so any other text is left to the item's checks.
"""

from collections.abc import Iterator

from arena.history.events import ModelReply
from arena.judge.checks.answers import ANSWER_WRONG
from arena.judge.evidence import Evidence
from arena.judge.findings import Finding
from arena.judge.invariants.context import one_conversation
from arena.judge.phrases import brief


def wrong_answers(seen: Evidence) -> Iterator[Finding]:
    item, replies = seen.item, seen.task_replies
    relayed = one_conversation(item) and not any(each.has_client for each in item.features)
    if not (seen.answered and relayed and replies) or seen.history.live or seen.legs("race"):
        return
    last, answer = replies[-1], seen.answer.strip()
    said = (last.text or "").strip()
    if last.calls or not said or item.output_schema is not None:
        return
    if _is_cut(seen, last):
        if answer and answer == said[: len(answer)] and _would_finish(seen, last):
            text = f"it answered {brief(answer)}, from a reply that was cut short"
            yield ANSWER_WRONG(text, last, seen.final)
    elif not last.faulty and answer in {"", *((r.text or "").strip() for r in replies)} - {said}:
        text = f"it answered {brief(answer)}, though the model's last word was {brief(said)}"
        yield ANSWER_WRONG(text, last, seen.final)


def _is_cut(seen: Evidence, reply: ModelReply) -> bool:
    step = seen.step_of(reply)
    return reply.finish in ("length", "content_filter") or bool(step and step.cut)


def _would_finish(seen: Evidence, reply: ModelReply) -> bool:
    """Asked again, the model gives a whole answer."""
    cut, steps = seen.step_of(reply), seen.item.written_scripts.get(reply.script, ())
    return cut is not None and any(
        step.label > cut.label and step.turn == cut.turn and not step.faulty for step in steps
    )
