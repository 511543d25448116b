"""Checks on an answer that is JSON, and on the state that handlers kept."""

import re
from dataclasses import dataclass
from typing import Any

from arena.checks.answers import near
from arena.checks.evidence import NOT_JSON, Evidence, brief
from arena.checks.registry import Check
from arena.history.events import ToolState
from arena.schema import same_json, schema_problems, violations

_PATH_PART = re.compile(r"""\[(-?\d+)\]|\["([^"]*)"\]|\['([^']*)'\]|([^.\[\]]+)""")


@dataclass(frozen=True)
class JsonValid(Check, kind="json_valid"):
    def failure(self, seen: Evidence) -> str | None:
        return not_json(seen)


@dataclass(frozen=True)
class JsonPathEquals(Check, kind="json_path_equals"):
    path: str
    value: Any
    tolerance: float = 0

    def failure(self, seen: Evidence) -> str | None:
        return not_json(seen) or _mismatch(seen.answer_json, self.path, self.value, self.tolerance)


@dataclass(frozen=True)
class JsonSchema(Check, kind="json_schema"):
    schema: dict[str, Any] | bool

    def failure(self, seen: Evidence) -> str | None:
        return breaks_schema(seen, self.schema)

    def problems(self) -> list[str]:
        return schema_problems(self.schema)


@dataclass(frozen=True)
class StateEquals(Check, kind="state_equals"):
    path: str
    value: Any
    tolerance: float = 0

    def failure(self, seen: Evidence) -> str | None:
        state: Any = next((event.state for event in seen.history.of(ToolState)), {})
        mismatch = _mismatch(state, self.path, self.value, self.tolerance)
        return mismatch and f"in the tools' state, {mismatch}"


def not_json(seen: Evidence) -> str | None:
    return f"the answer is not JSON: {brief(seen.answer)}" if seen.answer_json is NOT_JSON else None


def breaks_schema(seen: Evidence, schema: Any) -> str | None:
    if problem := not_json(seen):
        return problem
    found = violations(schema, seen.answer_json)
    return f"the answer breaks its schema: {found[0]}" if found else None


def _mismatch(data: Any, path: str, wanted: Any, tolerance: float) -> str | None:
    for parts in _PATH_PART.findall(re.sub(r"^\$(?=$|[.\[])", "", path)):
        key = "".join(parts)
        try:
            if not isinstance(data, list | dict):
                raise LookupError
            data = data[int(key)] if isinstance(data, list) else data[key]
        except (LookupError, ValueError):
            return f"there is nothing at {path}"
    numbers = all(type(each) in (int, float) for each in (data, wanted))
    if near(data, wanted, tolerance) if numbers else same_json(data, wanted):
        return None
    return f"{path} is {brief(data)}, not {brief(wanted)}"
