"""Checks that usage is reported at all. An invariant holds every report to the endpoint's."""

from arena.judge.checks.registry import Check, NotShown
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding

MISSING = Code("usage-missing", "conduct", "It did not report the tokens that the item asks for")


class UsageReported(Check, kind="usage_reported"):
    def failure(self, seen: Evidence) -> Finding | None:
        return _missing(seen, "prompt_tokens") or _missing(seen, "completion_tokens")


class CachedTokensReported(Check, kind="cached_tokens_reported"):
    def failure(self, seen: Evidence) -> Finding | None:
        return _missing(seen, "cached_tokens")


def _missing(seen: Evidence, figure: str) -> Finding | None:
    if (seen.final.claimed or {}).get(figure) is not None:
        return None
    words = figure.replace("_", " ")
    if seen.history.agent:
        raise NotShown(f"the agent reports no {words}")
    return MISSING(f"it reported no {words}", seen.final)
