"""Whether each check can fail, and whether what it names exists. It has been read already."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from arena.errors import suggest
from arena.load.call_checks import call_problems
from arena.scenario.items import CheckSpec, Item
from arena.schema.keywords import ANNOTATIONS

_TEXTS = {
    **dict.fromkeys(("contains", "not_contains", "request_contains", "request_lacks"), ("value",)),
    **dict.fromkeys(("sent_once", "role_told", "reply_holds", "contexts_kept"), ("value",)),
    **dict.fromkeys(("described", "withheld", "runs_apart"), ("values",)),
    "disclosed_on_request": ("value", "subject"),
    "call_order": ("names",),
}
"""Keys whose text, or list of texts, is looked for. An empty one is found anywhere."""

_CONTEXT = re.compile(r"\(\?<?[=!]|\(\?\(|\\[bB]")
_ALL_BETWEEN_ANCHORS = re.compile(r"(\(\?[a-z]*[sm][a-z]*\)(\^)\.|(\^|\\A)\[\\s\\S\])\*\??\$")


def _limit_is_met(item: Item) -> bool:
    limit = item.limits.steps or item.limits.model_calls
    return _most_attempts(item) == math.inf or sum(step.times for step in item.steps) > limit


def _most_attempts(item: Item) -> float:
    """A fault is served for ever unless a sound step is sure to follow it."""
    faults = 0
    for steps in item.scripts.values():
        for index, step in enumerate(steps):
            later = (each for each in steps[index:] if each.turn == step.turn)
            if step.faulty and all(each.faulty or each.when for each in later):
                return math.inf
            faults += step.times if step.faulty else 0
    return faults and faults + 1


def _calls_a_tool(item: Item) -> bool:
    """A real model may make a call that the script does not."""
    return any(tool.name in item.called or not item.scripted_only for tool in item.tools)


Need = tuple[Callable[[Item], object], str]
_TEAM: Need = (lambda item: item.team, "a `team`")
_FAULT: Need = (lambda item: any(step.faulty for step in item.steps), "a fault")
_TOOLS: Need = (lambda item: item.tools, "a tool")
_RERUNS: Need = (lambda item: item.reruns, "`reruns`")
NEEDS: dict[str, tuple[Need, ...]] = {
    "survives_kill": ((lambda item: item.kills or item.delivery == "after_kill", "`kills`"),),
    "context_kept": (
        (lambda item: item.context is not None, "a `context`"),
        (_calls_a_tool, "a call of a tool"),
    ),
    "history_parses": ((lambda item: item.called or _calls_a_tool(item), "a call of a tool"),),
    "waits": ((lambda item: any(s.status == 429 for s in item.steps), "a step of status 429"),),
    "timeout_kept": (
        (lambda item: item.limits.request_seconds, "`limits.request_seconds`"),
        (lambda item: any(s.seconds or s.chunk_seconds for s in item.steps), "a step that waits"),
    ),
    "step_limit_kept": ((_limit_is_met, "a script that goes past `limits.steps`"),),
    "fallback_used": ((lambda item: item.fallback, '"fallback": true'),),
    "contexts_kept": ((lambda item: not item.served or item.served.turns, "`served.turns`"),),
    "history_sound": (
        (lambda item: item.system_prompt or item.tools, "a system prompt or a tool"),
    ),
    "failure_told": (_FAULT,),
    "failure_surfaces": (_TEAM, _FAULT),
    "skills_listed": ((lambda item: item.skills, "`skills`"),),
    "runs_apart": ((lambda item: item.reuse, "`reuse`"),),
    **dict.fromkeys(("reruns_alike", "memory_flat"), (_RERUNS,)),
    **dict.fromkeys(("tools_offered", "all_listed"), (_TOOLS,)),
    **dict.fromkeys(("roles_ran", "role_told", "tools_kept_to_roles"), (_TEAM,)),
}
"""What a kind of check judges. Without it, the verdict would be the same for every subject."""


def own_problems(check: CheckSpec) -> Iterator[str]:
    """Those that show without the rest of the item."""
    kind = check["type"]
    for key in _TEXTS.get(kind, ()):
        if not check[key] or (isinstance(check[key], list) and "" in check[key]):
            yield f"`{key}` is empty, or holds an empty text; give something to look for"
    for key in ("tolerance", "margin", "min", "max", *(["times"] if kind == "paused" else [])):
        if (check.get(key) or 0) < 0:
            yield f"{key} cannot be negative"
    if check.get("tolerance") and type(check.get("value")) not in (int, float):
        yield "`tolerance` is for a `value` that is a number; remove it"
    match check:
        case {"type": "regex", "pattern": pattern} if _matches_anything(pattern):
            yield "the pattern matches any answer; make it demand something"
        case {"type": "json_schema", "schema": schema} if _allows_anything(schema):
            yield "the schema allows any value; make it demand something, or use json_valid"
        case {"type": "model_calls"} if not check.get("min") and check.get("max") is None:
            yield "it has no bound; give `max`, or a `min` above 0"
        case {"type": "model_calls", "min": least, "max": int(most)} if least > most:
            yield "`min` is above `max`; correct one"
        case {"type": "waits", "seconds": seconds} if seconds <= 0:
            yield "seconds must be above 0"
        case {"type": "schema_kept", "or_in_words": [_, *_] as words}:
            if "" in words or not check.get("rejects"):
                yield "`or_in_words` needs texts that are not empty, and `rejects` to excuse"


def fit_problems(check: CheckSpec, item: Item, keeps_state: bool) -> Iterator[str]:
    """Those that show against the item's tools and script."""
    kind = check["type"]
    if lacks := [what for has, what in NEEDS.get(kind, ()) if not has(item)]:
        yield f"it has nothing to judge; give the item {' and '.join(lacks)}, or remove the check"
        return
    yield from call_problems(check, item)
    roles = item.team.roles if item.team else ()
    if (role := check.get("role")) is not None and role not in (names := [r.name for r in roles]):
        yield f"the team has no role {role!r}; {suggest(role, names)}"
    match check:
        case {"type": "state_equals"} if not keeps_state:
            yield "no handler of this item takes `state`; give one that parameter"
        case {"type": "attempts", "max": int(most)} if most >= _most_attempts(item):
            yield f"too few faults for over {most} attempts; add more, or remove `max` to measure"
        case {"type": "tools_kept_to_roles"}:
            if all(tool.name in role.tools for role in roles for tool in item.tools):
                yield "every role has every tool; keep a tool from one role, or remove the check"
        case {"type": "runs_apart", "values": values} if item.reuse:
            if len(values) != (tasks := len(item.reuse.inputs) + 1):
                yield f"`values` lists {len(values)} for {tasks} tasks; give one each"
        case {"type": "disclosed_on_request", "subject": subject}:
            known = [name for skill in item.skills for name in (skill.name, *skill.files)]
            sent = (str(item.sent(name)) for name in item.called)
            if not any(subject in text for text in (*known, *sent)):
                yield f"no skill, file or call is named {subject!r}; {suggest(subject, known)}"


def _matches_anything(pattern: str) -> bool:
    """What matches no text matches at one end of any text, unless it looks at its surroundings."""
    if _ALL_BETWEEN_ANCHORS.fullmatch(pattern):
        return True
    bare = pattern.replace("[^", "[")
    both_ends = re.search(r"\^|\\A", bare) and re.search(r"\$|\\[Zz]", bare)
    return not (both_ends or _CONTEXT.search(pattern)) and re.search(pattern, "") is not None


def _allows_anything(schema: Any) -> bool:
    if isinstance(schema, bool):
        return schema
    for key, value in schema.items():
        if key == "properties":
            idle = all(map(_allows_anything, value.values()))
        elif key in ("items", "additionalProperties"):
            idle = _allows_anything(value)
        else:
            remark = key in (*ANNOTATIONS, "$defs", "definitions") or key.startswith("x-")
            idle = remark or (key, value) == ("required", [])
        if not idle:
            return False
    return True
