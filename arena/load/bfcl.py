"""BFCL's questions and answers, to an arena's items and script."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from arena.judge.checks.allowed import OMITTED
from arena.load.bfcl_files import Row, read_sets
from arena.schema import schema_problems, violations

Schema = dict[str, Any]

_TYPES = {"dict": "object", "float": "number", "tuple": "array"}
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
"""What the providers accept as a tool's name."""


class Unusable(Exception):
    """Says why an item is skipped."""


@dataclass(slots=True)
class Imported:
    items: list[Row] = field(default_factory=list)
    scripts: dict[str, list[Row]] = field(default_factory=dict)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """Each id, with the reason."""


def import_bfcl(path: Path) -> Imported:
    imported = Imported()
    for set_name, question, answer in read_sets(path):
        name = question["id"]
        try:
            if name in imported.scripts:
                raise Unusable("an earlier item has the same id")
            if answer is None:
                raise Unusable("it has no answer in possible_answer/")
            item, imported.scripts[name] = _convert(set_name, question, answer)
            imported.items.append(item)
        except Unusable as reason:
            imported.skipped.append((name, str(reason)))
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            imported.skipped.append((name, f"it is not in BFCL's layout ({error!r})"))
    return imported


def _convert(set_name: str, question: Row, answer: Row) -> tuple[Row, list[Row]]:
    messages = [message for turn in question["question"] for message in turn]
    if [message["role"] for message in messages] != ["user"]:
        raise Unusable("its question is not one user message")
    tools = {tool["name"]: tool for tool in map(_tool, question["function"])}
    if len(tools) < len(question["function"]):
        raise Unusable("two of its tools have one name, once dots are replaced")
    allowed: list[Row] = [
        {"name": _tool_name(name), "arguments": arguments}
        for call in answer["ground_truth"]
        for name, arguments in call.items()
    ]
    if not allowed:
        raise Unusable("its answer holds no call")
    item = {
        "id": question["id"],
        "tags": [set_name],
        "input": messages[0]["content"],
        "tools": list(tools.values()),
        "checks": [{"type": "allowed_calls", "calls": allowed}],
    }
    return item, [{"calls": [_gold_call(call, tools) for call in allowed]}, {"text": "Done."}]


def _tool_name(name: str) -> str:
    if not _NAME.fullmatch(name := name.replace(".", "_")):
        raise Unusable(f"no provider accepts the tool name {name!r}")
    return name


def _tool(function: Row) -> Row:
    name, parameters = _tool_name(function["name"]), _schema(function["parameters"])
    if problems := schema_problems(parameters):
        raise Unusable(f"the schema of {name} is unsound: {problems[0]}")
    return {
        "name": name,
        "description": function["description"],
        "parameters": parameters,
        "returns": "The call succeeded.",
    }


def _schema(given: Schema) -> Schema:
    schema = {key: value for key, value in given.items() if key not in ("optional", "type")}
    if (kind := given.get("type", "any")) != "any":
        schema = {"type": _TYPES.get(kind, kind), **schema}
    if "properties" in schema:
        schema["properties"] = {key: _schema(each) for key, each in schema["properties"].items()}
    if schema.get("type") == "array":
        schema["items"] = _schema(schema.get("items", {}))
        if not any(isinstance(value, list) for value in schema.get("enum", [[]])):
            schema["items"]["enum"] = schema.pop("enum")  # It lists the elements' values.
    sound = "default" in schema and not schema_problems(schema)
    if sound and violations(schema, schema["default"]):
        # Such as "false" for a boolean. A framework that validates defaults is not at fault.
        default = json.dumps(schema.pop("default"), ensure_ascii=False)
        schema["description"] = f"{schema.get('description', '')} Default: {default}.".strip()
    return schema


def _gold_call(call: Row, tools: dict[str, Row]) -> Row:
    if (name := call["name"]) not in tools:
        raise Unusable(f"its answer calls {name}, which it does not offer")
    schema = tools[name]["parameters"]
    arguments = _example(call["arguments"], schema)
    if faults := violations(schema, arguments):
        raise Unusable(f"its answer breaks the schema of {name}: {faults[0]}")
    if stray := _undeclared(arguments, schema):
        raise Unusable(f"its answer passes {stray!r}, which {name} does not declare")
    return {"name": name, "arguments": arguments}


def _example(allowed: Any, schema: Schema) -> Any:
    """For each member, the first allowed value that fits its schema."""
    if isinstance(allowed, list):
        return [_example(each, schema.get("items", {})) for each in allowed]
    if not isinstance(allowed, dict):
        return allowed
    chosen = {}
    for key, listed in allowed.items():
        options = listed if isinstance(listed, list) else [listed]
        member = schema.get("properties", {}).get(key, {})
        values = [_example(option, member) for option in options if option != OMITTED]
        fitting = [value for value in values if not violations(member, value)]
        optional = OMITTED in options and key not in schema.get("required", ())
        declared = key in schema.get("properties", [key])
        if not optional or (fitting and declared):
            chosen[key] = (fitting or values or [OMITTED])[0]
    return chosen


def _undeclared(value: Any, schema: Schema) -> str | None:
    """JSON Schema lets such a member through, but no typed function can take it."""
    if isinstance(value, list):
        found = [_undeclared(each, schema.get("items", {})) for each in value]
    elif isinstance(value, dict) and "properties" in schema:
        members = schema["properties"]
        found = [_undeclared(value[key], members[key]) if key in members else key for key in value]
    else:
        return None
    return next(filter(None, found), None)
