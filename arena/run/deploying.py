"""A task before and after a schedule's deploy."""

from typing import Any

from arena.scenario.schedule import Deploy
from arena.subjects.entry import Entry

Json = dict[str, Any]


def tools_before(deploy: Deploy, tools: list[Json]) -> list[Json]:
    return [_without(tool, deploy.requires.get(tool["name"], ())) for tool in tools]


def task_after(deploy: Deploy, tools: list[Json]) -> Json:
    """The keys that change. A renamed tool keeps its URL, so the ledger knows it still."""
    changed = [
        _requiring(tool, deploy.requires.get(name := tool["name"], ()))
        | {"name": deploy.renames.get(name, name)}
        for tool in tools
        if tool["name"] not in deploy.removes
    ]
    prompt = {} if deploy.system_prompt is None else {"system_prompt": deploy.system_prompt}
    return {"tools": changed, **prompt}


def in_words(deploy: Deploy, entry: Entry) -> str:
    changes = [f"{entry.name} goes from {deploy.upgrade_from} to {entry.version}"]
    changes = changes if deploy.upgrade_from else []
    changes += (f"{old} is renamed {new}" for old, new in deploy.renames.items())
    changes += (f"{name} is removed" for name in deploy.removes)
    changes += (f"{name} now requires {', '.join(new)}" for name, new in deploy.requires.items())
    changes += ["the system prompt is new"] if deploy.system_prompt is not None else []
    return "; ".join(changes) or "nothing changes"


def _without(tool: Json, names: tuple[str, ...]) -> Json:
    if not names:
        return tool
    schema = tool["parameters"]
    kept = {name: each for name, each in schema["properties"].items() if name not in names}
    return tool | {"parameters": schema | {"properties": kept}}


def _requiring(tool: Json, names: tuple[str, ...]) -> Json:
    if not names:
        return tool
    schema = tool["parameters"]
    return tool | {"parameters": schema | {"required": [*schema.get("required", ()), *names]}}
