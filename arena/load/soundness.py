"""Whether an item's parts fit together."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from arena.errors import suggest
from arena.features.memory.validation import memory_problems
from arena.features.rules.keys import rule_problems
from arena.features.sandbox.keys import sandbox_problems
from arena.features.served.checks import PROTOCOLS_OF
from arena.features.served.keys import PROTOCOLS
from arena.features.skills import keys as skills
from arena.features.tracing import keys as tracing
from arena.judge.checks.registry import build_check
from arena.load import checks
from arena.load.approvals import approval_problems
from arena.load.files import Problems
from arena.load.handlers import drawn_by, injected
from arena.load.placeholders import placeholder_problems
from arena.load.scripts import script_problems
from arena.load.tools import load_handler
from arena.scenario.items import MAIN, Item
from arena.scenario.needs import FEATURES
from arena.wire import CODECS


def item_problems(item: Item, folder: Path, place: str, reach: bool) -> list[str]:
    """With `reach`, the tools and script are sound, so checks can be held against them."""
    problems = Problems()
    for number, data in enumerate(item.checks):
        with problems.gathered():
            where = f"{place}: checks[{number}]"
            faults = build_check(data, where).problems() or checks.own_problems(data)
            problems += (f"{where}: {each}" for each in faults)
    found = list(_own_problems(item))
    if reach and not problems:
        handlers = [(load_handler(folder, t.handler, place), t) for t in item.tools if t.handler]
        keeps_state = any("state" in injected(*each).values() for each in handlers)
        for number, data in enumerate(item.checks):
            check = build_check(data, place)
            faults = [*checks.fit_problems(data, item), *check.misfits(item)]
            if check.reads_state and not keeps_state:
                faults.append("no handler of this item takes `state`; give one that parameter")
            found += (f"checks[{number}] ({data['type']}): {each}" for each in faults)
        found += placeholder_problems(item, {name for each in handlers for name in drawn_by(*each)})
        found += _scenario_problems(item)
    return problems + [f"{place}: {problem}" for problem in found]


def _own_problems(item: Item) -> Iterator[str]:
    if not item.id.strip():
        yield "the id is empty; give one"
    for need in item.needs:
        if need not in FEATURES:
            yield f"unknown feature {need!r} in needs; {suggest(need, FEATURES)}"
    for name, times in Counter(tool.name for tool in item.tools).items():
        if times > 1:
            yield f"two tools are named {name!r}; rename one"
    yield from _skill_problems(item)
    yield from memory_problems(item)
    if item.mcp:
        yield from item.mcp.problems({tool.name: tool.description for tool in item.tools})
        if item.team or item.kills or any(tool.approval for tool in item.tools):
            yield "`mcp` does not go with `team`, `kills` or gated tools; remove one"
    elif "mcp" in item.needs:
        yield 'it needs `mcp`, but has no server; add "mcp": {}'
    yield from _tracing_problems(item)
    yield from _served_problems(item)
    limits = item.limits
    for name in ("model_calls", "seconds", "request_seconds", "steps", "memory_mib"):
        if (value := getattr(limits, name)) is not None and value <= 0:
            yield f"limits.{name} must be above 0"
    if item.reruns and item.reruns.times < 1:
        yield "reruns.times must be at least 1"
    if item.reruns and (item.kills or item.turns or item.approvals):
        yield "reruns repeat a run of one leg; remove `kills`, `turns` and `approvals`"
    if item.reruns and item.reruns.seconds is not None and item.reruns.seconds <= 0:
        yield "reruns.seconds must be above 0"
    if item.reuse and not item.reuse.inputs:
        yield "reuse.inputs is empty; give a further task"
    for key in ("turns", "kills", "team") if item.reuse else ():
        if getattr(item, key):
            yield f"`reuse` gives one agent whole tasks, so it does not go with `{key}`; remove one"
    if item.attempts < 1:
        yield "attempts must be at least 1"
    if not item.accept:
        yield '`accept` is empty; list "recovered", "stopped" or both'


def _skill_problems(item: Item) -> Iterator[str]:
    if not item.skills:
        if {"skills", "skill_files"} & set(item.needs):
            yield "it needs skills, but has none; add `skills`"
        return
    for skill in item.skills:
        yield from skill.problems()
    if len({skill.name for skill in item.skills}) < len(item.skills):
        yield "two skills have one name; rename one"
    if item.mcp or item.team or any(tool.name in skills.CALLS for tool in item.tools):
        yield f"`skills` does not go with `mcp`, `team`, or a tool named {', '.join(skills.CALLS)}"
    for call in (call for step in item.scripts.get(MAIN, ()) for call in step.calls):
        texts = {key for key, value in (call.arguments or {}).items() if isinstance(value, str)}
        if call.name in skills.CALLS and texts != skills.CALLS[call.name]:
            yield f"{call.name} takes these texts as arguments: {sorted(skills.CALLS[call.name])}"


def _tracing_problems(item: Item) -> Iterator[str]:
    if item.tracing is None:
        checked = any(check.get("type") in tracing.CHECKS for check in item.checks)
        if checked or {"tracing", "trace_redaction"} & set(item.needs):
            yield 'it needs spans, but collects none; add "tracing": {}'
        return
    legs = ("kills", "turns", "reruns", "reuse", "conversations")
    for key in (*legs, "team", "mcp", "skills", "rules", "sandbox"):
        if getattr(item, key):
            yield f"`tracing` follows one plain run, so it does not go with `{key}`; remove one"
    if any(tool.approval for tool in item.tools):
        yield "`tracing` follows one plain run, so it does not go with gated tools; remove one"


def _served_problems(item: Item) -> Iterator[str]:
    served = item.served
    for kind in (str(check.get("type")) for check in item.checks):
        if kind in PROTOCOLS_OF and not (served and served.protocol in PROTOCOLS_OF[kind]):
            protocols = " or ".join(PROTOCOLS_OF[kind])
            yield f"the check {kind} needs `served` with the protocol {protocols}"
        elif kind in PROTOCOLS_OF and kind != "card_valid" and served and served.method == "card":
            yield f'the check {kind} needs a message, and served.method "card" sends none'
        elif kind == "send_waits" and served and served.method == "stream":
            yield 'the check send_waits needs the served.method "send"'
    if served is None:
        if needed := [name for name in PROTOCOLS if name in item.needs]:
            yield f'it needs {needed[0]}, but is not served; add "served": {{"protocol": ...}}'
        return
    yield from served.problems([tool.name for tool in item.tools])
    apart = ("turns", "kills", "reuse", "reruns", "team", "mcp", "skills", "rules", "context")
    for key in (*apart, "sandbox", "conversations", "tracing", "output_schema"):
        if getattr(item, key):
            yield f"`served` does not go with `{key}`; remove one"
    if any(tool.approval for tool in item.tools):
        yield "`served` does not go with gated tools; remove one"


def _mcp_problems(item: Item) -> Iterator[str]:
    if item.mcp is None:
        return
    if (name := item.mcp.dies_in) and item.tool(name) and name not in item.called:
        yield f"mcp.dies_in names {name!r}, which the script never calls; add that call"
    for tool in item.tools:
        if tool.idempotent and tool.name in item.called:
            yield (
                f"an MCP call has no id, so {tool.name} cannot be `idempotent`; "
                f'list it in `tools` as {{"name": "{tool.name}", "idempotent": false}}'
            )


def _scenario_problems(item: Item) -> Iterator[str]:
    yield from script_problems(item)
    yield from approval_problems(item)
    yield from _mcp_problems(item)
    if item.team:
        yield from item.team.problems([tool.name for tool in item.tools], item.scripts)
    yield from rule_problems(item)
    yield from sandbox_problems(item)
    for quirk in {quirk for step in item.steps for quirk in step.quirks}:
        if item.wire is None:
            yield "quirks belong to one wire; give the item a `wire`"
        elif quirk not in CODECS[item.wire].quirks:
            yield f"unknown quirk {quirk!r}; {suggest(quirk, CODECS[item.wire].quirks)}"
