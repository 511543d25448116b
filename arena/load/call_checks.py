"""Whether the tools, arguments and turns that a check names exist."""

import json
from collections.abc import Iterator
from typing import Any

from arena.errors import suggest
from arena.load.parameters import unknown_members
from arena.scenario.arguments import same_arguments
from arena.scenario.items import CheckSpec, Item, ToolSpec
from arena.scenario.placeholders import with_likely_values
from arena.schema import violations

_OF_A_CALL = ("tool_used", "call_order", "citations", "paused", "result_whole", "call_streamed")
_OF_A_TOOL = ("tool_not_used", "schema_kept", "name_kept", "allowed_calls")
_UNREACHABLE = "it can never be reached"


def call_problems(check: CheckSpec, item: Item) -> Iterator[str]:
    kind, turns = check["type"], len(item.messages) + 1
    if kind not in (*_OF_A_CALL, *_OF_A_TOOL):
        return
    if check.get("turn") not in (None, *range(1, turns + 1)):
        yield f"the item has no turn {check['turn']}; give one from 1 to {turns}"
    negative = kind == "tool_not_used" or check.get("times") == 0
    for part in check.get("calls") or [check]:
        for name in part.get("names") or [part.get("name", part.get("tool"))]:
            if (tool := item.tool(name)) is None:
                hint = suggest(name, (each.name for each in item.tools))
                yield f"{name!r} is not a tool of this item; {hint}"
            elif kind == "paused" and not tool.approval:
                yield f"{_UNREACHABLE}: {name!r} is not gated; set its `approval`"
            elif kind in _OF_A_CALL and not negative and name not in item.called:
                yield f"{_UNREACHABLE}: the script never calls {name!r}; add that call"
            elif kind == "schema_kept":
                yield from _sample_problems(check, tool)
            elif kind == "allowed_calls":
                # A member that may be left out does no harm, and published answers hold such.
                needed = {key: 0 for key, values in part["arguments"].items() if "" not in values}
                yield from _unknown(needed, tool, item)
            elif (arguments := check.get("arguments")) is not None:
                unknown = list(_unknown(arguments, tool, item))
                yield from unknown or (_never_equal(arguments, tool, item) if negative else ())


def _unknown(arguments: dict[str, Any], tool: ToolSpec, item: Item) -> Iterator[str]:
    for problem in unknown_members(arguments, tool.parameters, item.sent(tool.name)):
        yield f"{tool.name} has {problem}"


def _never_equal(arguments: dict[str, Any], tool: ToolSpec, item: Item) -> Iterator[str]:
    wanted, schema = with_likely_values(arguments), tool.parameters
    faults = violations(schema, wanted) and violations(schema, _without_nulls(wanted))
    sent = with_likely_values(item.sent(tool.name))
    # A framework that repairs broken JSON may make any call of it.
    if faults and not any(each is None or same_arguments(wanted, each, schema) for each in sent):
        yield (
            f"no valid call of {tool.name} has these `arguments` ({faults[0]}), so it cannot fail; "
            "they are compared whole, so give all of them, or none"
        )


def _without_nulls(value: Any) -> Any:
    """An optional member that is null counts as left out."""
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value] if isinstance(value, list) else value


def _sample_problems(check: CheckSpec, tool: ToolSpec) -> Iterator[str]:
    # A stray member is a fair sample only of a rule against stray members.
    strict = any(
        keyword in json.dumps(tool.parameters)
        for keyword in ("additionalProperties", "propertyNames", "maxProperties")
    )
    for key in ("accepts", *(() if strict else ("rejects",))):
        for number, sample in enumerate(check.get(key, ())):
            for problem in unknown_members(sample, tool.parameters):
                yield f"{key}[{number}]: {tool.name} has {problem}"
