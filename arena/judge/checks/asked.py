"""The requests that a finding points to, and the finding for a run that made none."""

from arena.history.events import ModelRequest
from arena.judge.evidence import Evidence
from arena.judge.findings import SKIPPED, Finding


def unasked(seen: Evidence) -> Finding | None:
    """What was never sent holds nothing forbidden, and lacks nothing in particular."""
    if seen.requests:
        return None
    if sent := seen.history.of(ModelRequest):
        return SKIPPED("the model could read none of the requests", *sent)
    return SKIPPED("the model was never asked", seen.final)


def request_of(seen: Evidence, number: int) -> ModelRequest:
    return next(each for each in seen.history.of(ModelRequest) if each.number == number)


def first_request(seen: Evidence) -> ModelRequest:
    """Like `last_request`, only for a run that `unasked` has let through."""
    return request_of(seen, min(seen.requests))


def last_request(seen: Evidence) -> ModelRequest:
    return request_of(seen, max(seen.requests))
