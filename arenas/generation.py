"""What the arenas' generators share. Each has `files()`, the text of each file that it makes."""

import json
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]


def unscripted(items: Iterable[Json]) -> dict[str, str]:
    return {"dataset.jsonl": "".join(_line(item) + "\n" for item in items)}


def scripted(cases: Iterable[tuple[Json, Any]]) -> dict[str, str]:
    """From each item and its script."""
    made = list(cases)
    scripts = ",\n".join(f"  {_line(item['id'])}: {_line(steps)}" for item, steps in made)
    return unscripted(item for item, _ in made) | {"mock_script.json": f"{{\n{scripts}\n}}\n"}


def _line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
