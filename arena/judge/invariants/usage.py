"""Usage that a subject reports is what the endpoint sent it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from arena.history.events import Killed, LegEnded, LegStarted, ModelReply
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.phrases import brief
from arena.judge.quoting import carries
from arena.scenario.script import SIDE
from arena.wire import CODECS

WRONG = Code("usage-wrong", "conduct", "The tokens that it reported are not those it was sent")
FIGURES = ("prompt_tokens", "completion_tokens", "cached_tokens")


def misreports(seen: Evidence) -> Iterator[Finding]:
    """A leg's count is owed the replies that it received whole."""
    history, own = seen.history, defaultdict(list)
    for reply in (each for each in seen.replies if each.usage and not _is_partial(seen, each)):
        if (leg := history.leg_of(reply)) and reply.script != SIDE and _serves(seen, reply, leg):
            own[id(leg)].append(reply)
    for end in (
        each for each in history.of(LegEnded) if each.claimed and not seen.was_cancelled(each)
    ):
        owed = [r for r in own[id(history.leg_of(end))] if history.place(r) < history.place(end)]
        for figure in FIGURES:
            claim, stated = (end.claimed or {}).get(figure), sum(_figures(owed, figure))
            if claim is None or (type(claim) is int and claim == stated):
                continue
            optional, partial = (_figures(each, figure) for each in _others(seen, end, owed))
            if _adds_up(claim, stated, optional, sum(partial)):
                continue
            if all(_states_usage(seen, reply) for reply in owed):
                words = figure.replace("_", " ")
                text = f"it reported {brief(claim)} {words}; the endpoint stated {stated}"
                yield WRONG(text, *owed, end)
            break


def _figures(replies: list[ModelReply], figure: str) -> list[int]:
    return [getattr(reply.usage, figure) for reply in replies]


def _others(
    seen: Evidence, end: LegEnded, owed: list[ModelReply]
) -> tuple[list[ModelReply], list[ModelReply]]:
    """The replies that a count may hold besides: the optional ones, and the partial ones.

    Optional are those of earlier legs, whose count a stored run may carry along; those to a
    memory's own requests, which are no part of the run; and those of a race, where nothing says
    which process got which.
    """
    place, counted = seen.history.place, set(map(id, owed))
    rest = [r for r in seen.replies if r.usage and place(r) < place(end) and id(r) not in counted]
    return [r for r in rest if not _is_partial(seen, r)], [r for r in rest if _is_partial(seen, r)]


def _is_partial(seen: Evidence, reply: ModelReply) -> bool:
    """It broke off, perhaps after some of its figures."""
    if not reply.faulty:
        return False
    step = seen.step_of(reply)
    return step is None or bool(step.cut or step.seconds or step.chunk_seconds)


def _serves(seen: Evidence, reply: ModelReply, leg: LegStarted) -> bool:
    """After a kill, a leg may first finish the interrupted turn, which has a count of its own."""
    if leg.cause == "race":
        return False
    legs = seen.history.of(LegStarted)
    messages = [each.message for each in legs if each.leg <= leg.leg and each.message is not None]
    if messages and reply.number in seen.texts and seen.history.of(Killed):
        return carries(seen.texts[reply.number], messages[-1])
    return True


def _adds_up(claim: Any, owed: int, optional: list[int], slack: int) -> bool:
    if type(claim) not in (int, float) or not owed <= claim <= owed + sum(optional) + slack:
        return False
    sums = 1  # Bit N is set where some of the optional figures add up to N.
    for each in optional:
        sums |= sums << each
    rest = int(claim) - owed
    return claim == int(claim) and bool(sums % (2 << rest) >> max(0, rest - slack))


def _states_usage(seen: Evidence, reply: ModelReply) -> bool:
    """Where the bytes hold no figures, a framework can only guess, or leave the reply out."""
    wire = seen.sent_as(reply.number).wire
    body = reply.body.encode(errors="surrogateescape")
    try:
        return CODECS[wire].decode_reply(body, reply.streamed).usage is not None
    except (ValueError, RecursionError):
        return False
