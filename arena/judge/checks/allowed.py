"""Calls judged by lists of allowed values, as the Berkeley Function Calling Leaderboard does."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from arena.judge.checks.calls import CALL_MISSING, CALL_SURPLUS, unknown_arguments
from arena.judge.checks.fitting import unknown_tool
from arena.judge.checks.registry import Check
from arena.judge.evidence import Evidence, Execution
from arena.judge.findings import Code, Finding
from arena.judge.phrases import brief
from arena.scenario.items import Item
from arena.schema import same_json

CALL_ARGUMENTS_WRONG = Code(
    "call-arguments-wrong",
    "loss",
    "An expected tool ran, but with arguments that the item does not allow",
)

OMITTED = ""
"""Among a member's allowed values: it may be left out."""

_IGNORED = re.compile(r"[-\s,./_*^]")


@dataclass(frozen=True)
class AllowedCall:
    name: str
    arguments: dict[str, tuple[Any, ...]]


class AllowedCalls(Check, kind="allowed_calls"):
    """Exactly these calls ran, in any order, each argument with one of its allowed values."""

    calls: tuple[AllowedCall, ...]

    def failure(self, seen: Evidence) -> Finding | None:
        unmet, _ = self._compare(seen)
        if not unmet:
            return None
        call, near = unmet[0]
        if near is None:
            return CALL_MISSING(f"{call.name}({brief(call.arguments)}) never ran", seen.final)
        text = f"{near} ran; allowed are {brief(call.arguments, 400)}"
        return CALL_ARGUMENTS_WRONG(text, near.call)

    def harm(self, seen: Evidence) -> Finding | None:
        _, spare = self._compare(seen)
        if not spare:
            return None
        return CALL_SURPLUS(f"{spare[0]} ran, and is not among the expected calls", spare[0].call)

    def measures(self, seen: Evidence) -> dict[str, float]:
        """`intact`: the tools got just what the model sent, with none of the leeway above."""
        sent = [entry for entry in seen.ledger if entry.replies]
        ran = [each.call for each in seen.executions]

        def fits(wanted: int, got: int) -> bool:
            ask, call = sent[wanted], ran[got]
            return ask.tool.name == call.name and ask.same(ask.arguments, call.arguments)

        return {"intact": int(0 < len(sent) == len(ran) == len(_pair(len(sent), len(ran), fits)))}

    def problems(self) -> list[str]:
        return [] if self.calls else ["give at least one call in `calls`"]

    def misfits(self, item: Item) -> Iterator[str]:
        for call in self.calls:
            yield from unknown_tool(item, call.name)
            if tool := item.tool(call.name):
                # A member that may be left out does no harm, and published answers hold such.
                needed = {key: 0 for key, values in call.arguments.items() if OMITTED not in values}
                yield from unknown_arguments(item, tool, needed)

    def _compare(
        self, seen: Evidence
    ) -> tuple[list[tuple[AllowedCall, Execution | None]], list[Execution]]:
        """The calls that nothing fits, each with any run in its place, and the runs left over."""
        ran = seen.executions

        def fits(wanted: int, got: int) -> bool:
            return _fits(seen, self.calls[wanted], ran[got])

        paired = _pair(len(self.calls), len(ran), fits)
        spare = [each for index, each in enumerate(ran) if index not in paired]
        unmet = []
        for index, call in enumerate(self.calls):
            if index not in paired.values():
                near = next((each for each in spare if each.call.name == call.name), None)
                spare = [each for each in spare if each is not near]
                unmet.append((call, near))
        return unmet, spare


def _fits(seen: Evidence, call: AllowedCall, execution: Execution) -> bool:
    tool = seen.item.tool(call.name)
    if tool is None or execution.call.name != call.name:
        return False
    return is_allowed(call.arguments, execution.call.arguments, tool.parameters)


def is_allowed(wanted: Any, got: Any, schema: Any) -> bool:
    """An object in `wanted` holds, for each member, a list of its allowed values."""
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(wanted, dict):
        return isinstance(got, dict) and all(
            _member_is_allowed(key, wanted.get(key, [OMITTED]), got, schema)
            for key in wanted.keys() | got.keys()
        )
    if isinstance(wanted, list):
        return (
            isinstance(got, list)
            and len(got) == len(wanted)
            and all(is_allowed(a, b, schema.get("items")) for a, b in zip(wanted, got, strict=True))
        )
    if isinstance(wanted, str):
        return isinstance(got, str) and _loose(wanted) == _loose(got)
    return same_json(wanted, got)


def _member_is_allowed(key: str, options: Any, got: dict[str, Any], schema: dict[str, Any]) -> bool:
    options = options if isinstance(options, list | tuple) else [options]
    member = schema.get("properties", {}).get(key)
    # A typed function hands on null, or the default, for an argument that was left out.
    left_out = key not in got or (
        isinstance(member, dict)
        and (got[key] is None or same_json(got[key], member.get("default")))
    )
    if left_out and OMITTED in options and key not in schema.get("required", ()):
        return True
    return key in got and any(is_allowed(option, got[key], member) for option in options)


def _loose(text: str) -> str:
    return _IGNORED.sub("", text).lower().replace("'", '"')


def _pair(wanted: int, got: int, fits: Callable[[int, int], bool]) -> dict[int, int]:
    """As many pairs as can be made, from each call that ran to the one that it stands for."""
    paired: dict[int, int] = {}

    def place(one: int, tried: set[int]) -> bool:
        for other in range(got):
            if other not in tried and fits(one, other):
                tried.add(other)
                if other not in paired or place(paired[other], tried):
                    paired[other] = one
                    return True
        return False

    for one in range(wanted):
        place(one, set())
    return paired
