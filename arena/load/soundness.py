"""Whether an item's parts fit together."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from arena.errors import suggest
from arena.judge.checks.registry import build_check
from arena.load.approvals import approval_problems
from arena.load.deploys import deploy_problems
from arena.load.files import Problems
from arena.load.handlers import drawn_by, injected
from arena.load.placeholders import placeholder_problems
from arena.load.scripts import script_problems
from arena.load.tools import load_handler
from arena.scenario.feature import GATED_TOOLS, OTHER_FEATURES, feature_kinds
from arena.scenario.items import Item
from arena.scenario.needs import FEATURES
from arena.scenario.written import written
from arena.wire import CODECS


def item_problems(item: Item, folder: Path, place: str, reach: bool) -> list[str]:
    """With `reach`, the tools and script are sound, so checks can be held against them."""
    problems = Problems()
    for number, data in enumerate(item.checks):
        with problems.gathered():
            where = f"{place}: checks[{number}]"
            faults = build_check(data, where).problems()
            problems += (f"{where}: {each}" for each in faults)
    found = list(_own_problems(item))
    if reach and not problems:
        handlers = [(load_handler(folder, t.handler, place), t) for t in item.tools if t.handler]
        keeps_state = any("state" in injected(*each).values() for each in handlers)
        for number, data in enumerate(item.checks):
            check = build_check(data, place)
            faults = list(check.misfits(item))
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
    yield from _feature_problems(item)
    limits, schedule = item.limits, item.schedule
    for name in ("model_calls", "seconds", "request_seconds", "steps", "memory_mib"):
        if (value := getattr(limits, name)) is not None and value <= 0:
            yield f"limits.{name} must be above 0"
    if item.reruns and item.reruns.times < 1:
        yield "reruns.times must be at least 1"
    if item.reruns and (schedule.kills or schedule.turns or schedule.approvals):
        yield "reruns repeat a run of one leg; remove `kills`, `turns` and `approvals`"
    if item.reruns and (schedule.cancel or schedule.deploy):
        yield "reruns repeat a run of one leg; remove `cancel` and `deploy`"
    if item.reruns and item.reruns.seconds is not None and item.reruns.seconds <= 0:
        yield "reruns.seconds must be above 0"
    if item.reuse and not item.reuse.inputs:
        yield "reuse.inputs is empty; give a further task"
    for key in ("turns", "kills", "cancel", "deploy") if item.reuse else ():
        if getattr(schedule, key):
            yield f"`reuse` gives one agent whole tasks, so it does not go with `{key}`; remove one"
    if item.model is not None and not (item.model and item.wire):
        yield "`model` names a model of one wire; give a name, and give the item a `wire`"
    if item.model and item.fallback:
        yield "`fallback` goes by the usual models' names; remove it or `model`"
    if schedule.attempts < 1:
        yield "attempts must be at least 1"
    if not item.accept:
        yield '`accept` is empty; list "recovered", "stopped" or both'


def _feature_problems(item: Item) -> Iterator[str]:
    for kind in feature_kinds().values():
        feature = kind.find(item)
        yield from feature.problems(item) if feature else kind.problems_without(item)
    given = {key: f"`{key}`" for key, value in written(item).items() if value}
    if any(tool.approval for tool in item.tools):
        given[GATED_TOOLS] = GATED_TOOLS
    for feature in item.features:
        others = [
            f.key for f in item.features if f is not feature and OTHER_FEATURES in feature.apart
        ]
        for key in filter(given.get, (*feature.apart, *others)):
            yield f"`{feature.key}` does not go with {given[key]}; remove one"


def _scenario_problems(item: Item) -> Iterator[str]:
    yield from script_problems(item)
    yield from approval_problems(item)
    yield from deploy_problems(item)
    for feature in item.features:
        yield from feature.misfits(item)
    for quirk in {quirk for step in item.steps for quirk in step.quirks}:
        if item.wire is None:
            yield "quirks belong to one wire; give the item a `wire`"
        elif quirk not in CODECS[item.wire].quirks:
            yield f"unknown quirk {quirk!r}; {suggest(quirk, CODECS[item.wire].quirks)}"
