"""Whether an item's `deploy` can happen, and changes things that the item has."""

from collections.abc import Iterator

from arena.errors import suggest
from arena.scenario.items import Item
from arena.scenario.schedule import Deploy


def has_later_leg(item: Item) -> bool:
    """One that another process may run."""
    schedule = item.schedule
    if item.replay or (item.gated and schedule.delivery == "same_process"):
        return False
    return bool(item.gated or schedule.kills or schedule.messages)


def deploy_problems(item: Item) -> Iterator[str]:
    if deploy := item.schedule.deploy:
        yield from (f"deploy: {problem}" for problem in _problems(deploy, item))


def _problems(deploy: Deploy, item: Item) -> Iterator[str]:
    if not has_later_leg(item):
        yield 'it needs a second leg; add a kill, a turn, or a pause that is not "same_process"'
    if deploy.upgrade_from is not None:
        yield "`upgrade_from` differs for each framework; remove it, and run with --upgrade-from"
    names = [tool.name for tool in item.tools]
    altered = [*deploy.renames, *deploy.removes, *deploy.requires]
    if (altered or deploy.system_prompt is not None) and item.features:
        yield f"it cannot change the tools or the prompt of an item with `{item.features[0].key}`"
    for name in altered:
        if name not in names:
            yield f"{name!r} is not a tool of this item; {suggest(name, names)}"
    new_names = list(deploy.renames.values())
    for new in new_names:
        if not new or new in names or new_names.count(new) > 1:
            yield f"the new name {new!r} is empty or taken; choose another"
    for name, arguments in deploy.requires.items():
        if tool := item.tool(name):
            required = tool.parameters.get("required", ())
            optional = [key for key in tool.parameters.get("properties", {}) if key not in required]
            for each in (each for each in arguments if each not in optional):
                yield f"{name} has no optional argument {each!r}; {suggest(each, optional)}"
