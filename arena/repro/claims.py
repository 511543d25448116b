"""An item's checks, as the expectations that a reproduction states."""

import inspect
from dataclasses import dataclass, field
from typing import Any

from arena.judge.checks.registry import Check, NotShown, build_check
from arena.judge.checks.structured import breaks_schema
from arena.judge.evidence import Evidence
from arena.judge.findings import Code
from arena.judge.invariants import calls, context, effects, usage
from arena.judge.verdict import judge
from arena.report.text import shortened
from arena.repro.literals import literal
from arena.repro.parts import expectations
from arena.scenario.placeholders import fill_random

_STATED = {
    calls.LOST: "calls_run",
    calls.RESULT_WRONG: "results_told",
    calls.RESULT_LOST: "results_told",
    calls.FORGOTTEN: "results_told",
    context.TASK_LOST: "task_kept",
    usage.WRONG: "usage_reported",
}
"""Invariants that a reproduction states only where the trial broke them."""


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
    item, answered = seen.item, seen.answered
    found = {finding.code for finding in judge(item, seen.history).findings}

    def shows(*codes: Code) -> bool:
        return any(code.name in found for code in codes)

    claims = [Claim("answers_or_raises" if "stopped" in item.accept else "answers", not answered)]
    if any(tool.effect for tool in item.tools):
        wrong = (effects.REPEATED, effects.FINISHED_REPEATED, effects.UNASKED, effects.ALTERED)
        claims.append(Claim("effects_asked_for", shows(*wrong)))
    if seen.history.gated and any(tool.approval for tool in item.tools):
        wrong_gate = shows(effects.REFUSED_RAN, effects.UNAPPROVED, effects.EDIT_IGNORED)
        claims.append(Claim("gate_holds", wrong_gate))
    claims += (Claim(name, True, {}, True) for code, name in _STATED.items() if shows(code))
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
            failed = bool(check.harm(seen) or (answered and check.against_success(seen)))
        except NotShown:
            continue
        claims.append(Claim(check.kind, failed, keys, type(check).harm is Check.harm))
    return claims, list(dict.fromkeys(left_out))
