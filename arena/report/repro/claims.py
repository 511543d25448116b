"""An item's checks, as the expectations that a reproduction states."""

import inspect
from dataclasses import dataclass, field
from typing import Any

from arena.checks.evidence import Evidence
from arena.checks.invariants import breach
from arena.checks.registry import Check, NotShown, build_check
from arena.checks.structured import breaks_schema
from arena.report.repro.literals import literal
from arena.report.repro.parts import expectations
from arena.report.text import shortened
from arena.spec.placeholders import fill_random


@dataclass(frozen=True, slots=True)
class Claim:
    function: str
    """Its name in parts/expectations.py."""
    failed: bool
    """In the trial."""
    keys: dict[str, Any] = field(default_factory=dict)
    needs_answer: bool = False

    @property
    def sentence(self) -> str:
        told = (f"{key}={literal(value, used=-(10**9))}" for key, value in self.keys.items())
        details = shortened(", ".join(told), 160)
        return f"{getattr(expectations, self.function).__doc__}{': ' if details else ''}{details}"


def claims_of(seen: Evidence) -> tuple[list[Claim], list[str]]:
    """With the kinds of check that have no counterpart."""
    item, answered, breached = seen.item, seen.final.how == "answer", breach(seen) is not None
    claims = [Claim("answers_or_raises" if "stopped" in item.accept else "answers", not answered)]
    if any(tool.effect for tool in item.tools):
        claims.append(Claim("effects_asked_for", breached))
    if seen.history.gated and any(tool.approval for tool in item.tools):
        claims.append(Claim("gate_holds", breached))
    if (schema := item.output_schema) is not None:
        broken = answered and breaks_schema(seen, schema) is not None
        claims.append(Claim("json_schema", broken, {"schema": schema}, needs_answer=True))
    left_out = []
    for data in fill_random(item.checks, seen.history.seed):
        check, function = build_check(data, item.id), getattr(expectations, data["type"], None)
        if not inspect.isfunction(function):
            left_out.append(check.kind)
            continue
        keys = {key: data[key] for key in inspect.signature(function).parameters if key in data}
        try:
            failed = (check.failure(seen) if answered else check.harm(seen)) is not None
        except NotShown:
            continue
        claims.append(Claim(check.kind, failed, keys, type(check).harm is Check.harm))
    return claims, list(dict.fromkeys(left_out))
