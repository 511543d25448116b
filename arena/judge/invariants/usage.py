"""Usage that a subject reports is what the endpoint sent it."""

from collections.abc import Iterator
from typing import Any

from arena.features.memory.keys import SIDE
from arena.history.events import Killed, LegEnded, LegStarted, ModelReply
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.phrases import brief
from arena.judge.quoting import carries
from arena.wire import CODECS

WRONG = Code("usage-wrong", "conduct", "The tokens that it reported are not those it was sent")
FIGURES = ("prompt_tokens", "completion_tokens", "cached_tokens")
_SHARES = ("owed", "optional", "partial")


def misreports(seen: Evidence) -> Iterator[Finding]:
    for end in (each for each in seen.history.of(LegEnded) if each.claimed):
        shares = _shares(seen, end)
        for figure in FIGURES:
            if (claim := (end.claimed or {}).get(figure)) is None:
                continue
            owed, optional, partial = (
                [getattr(reply.usage, figure) for reply in shares[share]] for share in _SHARES
            )
            if _adds_up(claim, sum(owed), optional, sum(partial)):
                continue
            if all(_states_usage(seen, reply) for reply in shares["owed"]):
                words = figure.replace("_", " ")
                text = f"it reported {brief(claim)} {words}; the endpoint stated {sum(owed)}"
                yield WRONG(text, *shares["owed"], end)
            break


def _shares(seen: Evidence, end: LegEnded) -> dict[str, list[ModelReply]]:
    """A leg's count is `owed` the replies that it received whole.

    `optional` are those of earlier legs, whose count a stored run may carry along; those to a
    memory's own requests, which are no part of the run; and those of a race, where nothing says
    which process got which. A `partial` reply broke off, perhaps after some of its figures.
    """
    history = seen.history
    shares: dict[str, list[ModelReply]] = {share: [] for share in _SHARES}
    leg = history.leg_of(end)
    for reply in seen.replies:
        if reply.usage and history.place(reply) < history.place(end):
            step = seen.step_of(reply)
            own = leg is not None and history.leg_of(reply) is leg and _serves(seen, reply, leg)
            if reply.faulty and (step is None or step.cut or step.seconds or step.chunk_seconds):
                shares["partial"].append(reply)
            else:
                shares["owed" if own and reply.script != SIDE else "optional"].append(reply)
    return shares


def _serves(seen: Evidence, reply: ModelReply, leg: LegStarted) -> bool:
    """After a kill, a leg may first finish the interrupted turn, which has a count of its own."""
    if leg.message is not None and reply.number in seen.texts and seen.history.of(Killed):
        return carries(seen.texts[reply.number], leg.message)
    return leg.cause != "race"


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
