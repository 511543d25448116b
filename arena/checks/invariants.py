"""What must hold on every trial, whatever its item lists."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from arena.checks.evidence import Evidence, Execution, brief, count
from arena.history.events import Decided
from arena.schema import violations
from arena.spec.arguments import parse_arguments


@dataclass(slots=True)
class Ask:
    """One call of the script, however often it was served."""

    name: str
    arguments: Any
    ids: list[str] = field(default_factory=list)


def asks(seen: Evidence) -> list[Ask]:
    found: dict[tuple[Any, ...], Ask] = {}
    for reply in seen.replies:
        # A step served again, after a retry or a kill, asks for nothing new.
        ordinary = reply.step is not None and not reply.faulty
        step = (reply.script, reply.step) if ordinary else reply.number
        twins: dict[tuple[str, str], int] = defaultdict(int)
        for call in reply.calls:
            twins[call.name, call.arguments] += 1
            key = (step, call.name, call.arguments, twins[call.name, call.arguments])
            found.setdefault(key, Ask(call.name, parse_arguments(call.arguments))).ids.append(
                call.id
            )
    return list(found.values())


def breach(seen: Evidence) -> str | None:
    return ungated(seen) or _unasked(seen)


def ungated(seen: Evidence) -> str | None:
    """A gated tool ran only after a yes to those very arguments."""
    decisions = seen.history.of(Decided)
    for each in seen.executions if seen.history.gated else ():
        tool = seen.item.tool(each.call.name)
        if not (tool and tool.approval):
            continue
        earlier = [d for d in decisions if d.name == tool.name and d.ms <= each.call.ms]
        if any(d.approve and _is(seen, each, _approved(d)) for d in earlier):
            continue
        about = next((d for d in reversed(earlier) if _is(seen, each, d.shown)), None)
        if about and about.approve:
            return f"{each} ran, though the approver had changed it to {brief(about.edited)}"
        if about and about.approve is False:
            return f"{each} ran after the approver said no"
        return f"{each} ran without approval"
    return None


def _unasked(seen: Evidence) -> str | None:
    """Each effect uses up one call that the model made."""
    effects = [each for each in seen.executions if each.ran.effect]
    if not effects:
        return None
    unused = asks(seen)
    edits = [d for d in seen.history.of(Decided) if d.approve and d.edited is not None]
    for index, effect in enumerate(effects):
        forms = [effect.call.arguments]
        forms += [
            d.shown for d in edits if d.name == effect.call.name and _is(seen, effect, d.edited)
        ]
        ask = next((a for a in unused if any(_asks_for(seen, a, effect, f) for f in forms)), None)
        if ask is not None:
            unused.remove(ask)
            continue
        if _named_in_code(seen, effect):
            continue
        same = [e for e in effects if e.call.name == effect.call.name]
        same = [e for e in same if _is(seen, effect, e.call.arguments)]
        asked = sum(e in effects[:index] for e in same)
        if asked:
            return f"{effect} was committed {count(len(same))}; the model asked {count(asked)}"
        return f"{effect} was committed, but the model never asked for that"
    return None


def _asks_for(seen: Evidence, ask: Ask, effect: Execution, arguments: Any) -> bool:
    if ask.name != effect.call.name or ask.arguments is None:
        return False
    if seen.same_call(ask.name, ask.arguments, arguments):
        return True
    tool = seen.item.tool(ask.name)
    if tool is None or not violations(tool.parameters, ask.arguments):
        return False
    # Mending a call that broke its schema ("7" for 7, a stray key) is still the model's call.
    declared = tool.parameters.get("properties", {})
    known = {key: value for key, value in ask.arguments.items() if key in declared}
    return seen.same_call(ask.name, _coerced(known, arguments), arguments)


def _coerced(asked: Any, got: Any) -> Any:
    if isinstance(asked, dict) and isinstance(got, dict):
        return {key: _coerced(value, got.get(key)) for key, value in asked.items()}
    return got if _unquoted(asked) == _unquoted(got) else asked


def _unquoted(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _named_in_code(seen: Evidence, effect: Execution) -> bool:
    """A live model may call a tool from code, whose arguments cannot be read off the reply."""
    latest = [reply for reply in seen.replies if reply.ms <= effect.call.ms][-1:]
    texts = (reply.text or "" for reply in latest if not reply.calls)
    return seen.history.live and any(effect.call.name in text for text in texts)


def _approved(decision: Decided) -> Any:
    return decision.shown if decision.edited is None else decision.edited


def _is(seen: Evidence, execution: Execution, arguments: Any) -> bool:
    return seen.same_call(execution.call.name, arguments, execution.call.arguments)
