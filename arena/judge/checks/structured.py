"""Checks on an answer that is JSON, and on the state that handlers kept."""

import re
from typing import Any

from arena.history.events import ToolState
from arena.judge.checks.answers import ANSWER_WRONG
from arena.judge.checks.fitting import negative
from arena.judge.checks.registry import Check
from arena.judge.evidence import NOT_JSON, Evidence
from arena.judge.findings import Code, Finding
from arena.judge.phrases import brief
from arena.schema import same_json, schema_problems, violations
from arena.schema.keywords import ANNOTATIONS

ANSWER_INVALID = Code("answer-invalid", "answer", "The answer is not JSON, or breaks its schema")
STATE_WRONG = Code(
    "state-wrong", "loss", "The tools' state at the end is not the one that the item expects"
)

_PATH_PART = re.compile(r"""\[(-?\d+)\]|\["([^"]*)"\]|\['([^']*)'\]|([^.\[\]]+)""")


class JsonValid(Check, kind="json_valid"):
    def failure(self, seen: Evidence) -> Finding | None:
        return not_json(seen)


class JsonSchema(Check, kind="json_schema"):
    schema: dict[str, Any] | bool

    def failure(self, seen: Evidence) -> Finding | None:
        return breaks_schema(seen, self.schema)

    def problems(self) -> list[str]:
        if (problems := schema_problems(self.schema)) or not _allows_anything(self.schema):
            return problems
        return ["the schema allows any value; make it demand something, or use json_valid"]


class _PathCheck(Check):
    path: str
    value: Any
    tolerance: float = 0

    def problems(self) -> list[str]:
        problems = negative(tolerance=self.tolerance)
        if self.tolerance and type(self.value) not in (int, float):
            problems.append("`tolerance` is for a `value` that is a number; remove it")
        return problems

    def _mismatch(self, data: Any) -> str | None:
        for parts in _PATH_PART.findall(re.sub(r"^\$(?=$|[.\[])", "", self.path)):
            key = "".join(parts)
            try:
                if not isinstance(data, list | dict):
                    raise LookupError
                data = data[int(key)] if isinstance(data, list) else data[key]
            except (LookupError, ValueError):
                return f"there is nothing at {self.path}"
        numbers = all(type(each) in (int, float) for each in (data, self.value))
        if _near(data, self.value, self.tolerance) if numbers else same_json(data, self.value):
            return None
        return f"{self.path} is {brief(data)}, not {brief(self.value)}"


class JsonPathEquals(_PathCheck, kind="json_path_equals"):
    def failure(self, seen: Evidence) -> Finding | None:
        if invalid := not_json(seen):
            return invalid
        mismatch = self._mismatch(seen.answer_json)
        return ANSWER_WRONG(mismatch, seen.final) if mismatch else None


class StateEquals(_PathCheck, kind="state_equals"):
    reads_state = True

    def failure(self, seen: Evidence) -> Finding | None:
        kept = seen.history.of(ToolState)[:1]
        if mismatch := self._mismatch(kept[0].state if kept else {}):
            return STATE_WRONG(f"in the tools' state, {mismatch}", *kept, seen.final)
        return None


def not_json(seen: Evidence) -> Finding | None:
    if seen.answer_json is NOT_JSON:
        return ANSWER_INVALID(f"the answer is not JSON: {brief(seen.answer)}", seen.final)
    return None


def breaks_schema(seen: Evidence, schema: Any) -> Finding | None:
    if invalid := not_json(seen):
        return invalid
    if found := violations(schema, seen.answer_json):
        return ANSWER_INVALID(f"the answer breaks its schema: {found[0]}", seen.final)
    return None


def _near(got: float, wanted: float, tolerance: float) -> bool:
    """The slack keeps a value that is exactly at the bound in decimal from falling outside."""
    try:
        return got == wanted or (tolerance > 0 and abs(got - wanted) <= tolerance * (1 + 1e-9))
    except OverflowError:
        return False


def _allows_anything(schema: Any) -> bool:
    if isinstance(schema, bool):
        return schema
    for key, value in schema.items():
        if key == "properties":
            idle = all(map(_allows_anything, value.values()))
        elif key in ("items", "additionalProperties"):
            idle = _allows_anything(value)
        else:
            remark = key in (*ANNOTATIONS, "$defs", "definitions") or key.startswith("x-")
            idle = remark or (key, value) == ("required", [])
        if not idle:
            return False
    return True
