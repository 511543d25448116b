"""JSON as it goes onto a wire, and forgiving access to JSON that came off one."""

import json
from typing import Any

from arena.wire.conversation import Call

Json = dict[str, Any]

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode
FRAGMENTS = 3


def dump(value: Any) -> bytes:
    # A lone surrogate has no UTF-8 form, and its backslash form is also its JSON escape.
    return _encode(value).encode("utf-8", "backslashreplace")


def load(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def fragments(text: str) -> list[str]:
    """`text` in a few non-empty pieces, as a stream delivers it."""
    size = max(1, -(-len(text) // FRAGMENTS))
    return [text[start : start + size] for start in range(0, len(text), size)]


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def of_type(items: list[Json], *kinds: str) -> list[Json]:
    return [item for item in items if item.get("type") in kinds]


def within(sources: list[Json], key: str) -> list[Json]:
    """The objects that stand under `key`, but for empty ones."""
    return [found for source in sources if (found := as_object(source.get(key)))]


def listed(sources: list[Json], key: str) -> list[Json]:
    """The objects of the arrays that stand under `key`."""
    return [item for source in sources for item in as_objects(source.get(key))]


def joined(sources: list[Json], key: str) -> str | None:
    return "".join(as_text(source.get(key)) for source in sources) or None


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_count(value: Any) -> int:
    return value if type(value) is int and value > 0 else 0


def as_arguments(value: Any) -> str:
    """A call's arguments as JSON text, whether they came as text or as a value."""
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return json.dumps(value, ensure_ascii=False)
    except RecursionError:
        return ""


def parsed_arguments(call: Call) -> Any:
    """For a wire that sends them as a value."""
    try:
        value = load(call.arguments)
        json.dumps(value, allow_nan=False)  # Python reads NaN and 1e999, which JSON cannot hold.
    except ValueError:
        raise ValueError(
            f"the arguments for {call.name!r} are not JSON, which this wire cannot send whole"
        ) from None
    return value
