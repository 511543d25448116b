"""Data as Python source that a person can read."""

import json
import re
from typing import Any

WIDTH = 100


def literal(value: Any, indent: int = 0, used: int = 0) -> str:
    """`used` is the width of what precedes it on its line, beyond the indent."""
    line = flat(value)
    if isinstance(value, str) and "\0" in value and len(line) > WIDTH:  # The writes of a stream.
        writes = (f"{' ' * indent}    {flat(each)}\n" for each in re.split("(?<=\0)", value))
        return f"(\n{''.join(writes)}{' ' * indent})"
    if indent + used + len(line) < WIDTH or not isinstance(value, dict | list | tuple):
        return line
    inner = indent + 4
    if isinstance(value, dict):
        heads = ((f"{flat(key)}: ", member) for key, member in value.items())
        members = [head + literal(member, inner, len(head)) for head, member in heads]
    else:
        members = [literal(member, inner) for member in value]
    opening, closing = line[0], line[-1]
    rows = side_by_side([f"{each}," for each in members], WIDTH - inner)
    return "\n".join([opening, *(" " * inner + row for row in rows), " " * indent + closing])


def side_by_side(members: list[str], width: int) -> list[str]:
    """Short members share a row."""
    rows: list[str] = []
    for each in members:
        if rows and len(rows[-1]) + len(each) < width and not each.startswith("{"):
            rows[-1] += f" {each}"
        else:
            rows.append(each)
    return rows


def flat(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flat(key)}: {flat(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(flat, value)) + "]"
    if isinstance(value, str) and value.isprintable() and '"' not in value:
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, float) and repr(value) in ("inf", "-inf", "nan"):
        return f'float("{value}")'
    return repr(value)
