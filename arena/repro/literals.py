"""Data as Python source that a person can read."""

import json
from typing import Any

WIDTH = 100


def literal(value: Any, indent: int = 0, used: int = 0) -> str:
    """`used` is the width of what precedes it on its line, beyond the indent."""
    flat = _flat(value)
    if indent + used + len(flat) < WIDTH or not isinstance(value, dict | list | tuple):
        return flat
    inner = indent + 4
    if isinstance(value, dict):
        heads = ((f"{_flat(key)}: ", member) for key, member in value.items())
        members = [head + literal(member, inner, len(head)) for head, member in heads]
    else:
        members = [literal(member, inner) for member in value]
    opening, closing = flat[0], flat[-1]
    return "\n".join(
        [opening, *(f"{' ' * inner}{each}," for each in members), " " * indent + closing]
    )


def _flat(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flat(key)}: {_flat(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_flat, value)) + "]"
    if isinstance(value, str) and value.isprintable() and '"' not in value:
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, float) and repr(value) in ("inf", "-inf", "nan"):
        return f'float("{value}")'
    return repr(value)
