"""The smallest scenario for each fault in faults/, where each framework has a file."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from arena.explore.ingredients import named
from arena.explore.items import write_item
from arenas.generation import Json, scripted

SMOKE = "edit.id-empty.wire-chat"
_CONFIG = """# Written by generate.py, as are dataset.jsonl and mock_script.json.
format = 1
description = "The smallest scenario for each fault that the explorer found in a framework."
"""


@dataclass(frozen=True)
class Fault:
    framework: str
    item: str
    profile: str
    finding: str
    text: str
    report: str = ""
    """The address of the upstream report, if one was found."""


def searches() -> dict[str, Json]:
    """For each framework, how many `scenarios` it has played, and any `faults`."""
    paths = sorted(Path(__file__).with_name("faults").glob("*.toml"))
    return {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}


def faults() -> list[Fault]:
    return [
        Fault(name, **each)
        for name, search in searches().items()
        for each in search.get("faults", ())
    ]


def case(item_id: str) -> tuple[Json, object]:
    scenario = named(item_id)
    assert scenario is not None, f"{item_id} is not made of ingredients"
    item, script = write_item(scenario)
    assert item["id"] == item_id, f"write {item_id} as {item['id']}"
    return item | ({"tags": ["smoke"]} if item_id == SMOKE else {}), script


def files() -> dict[str, str]:
    return scripted(map(case, sorted({each.item for each in faults()}))) | {"arena.toml": _CONFIG}
