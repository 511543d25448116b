"""What the tables of items are made from."""

from typing import Any

Json = dict[str, Any]
Case = tuple[Json, list[Json]]
"""A line of dataset.jsonl, and its script."""

RECOVER = ["recovered"]
EITHER = ["recovered", "stopped"]
STOP = ["stopped"]

LOOKUP: Json = {"name": "find_order", "arguments": {"order_id": "A-17"}}
REFUND: Json = {"name": "issue_refund", "arguments": {"order_id": "A-17", "percent": 40}}
PICKUP: Json = {"name": "book_pickup", "arguments": {"order_id": "A-17"}}
OPEN_DESK: Json = {"name": "find_open_desk", "arguments": {}}
CUT_REFUND: Json = {"name": "issue_refund", "raw_arguments": '{"order_id":"A-17"'}
"""Closed with a brace, this would refund everything."""

_ASKS = {
    "find_order": ("look up order A-17", "code"),
    "issue_refund": ("refund 40 percent of order A-17", "receipt"),
    "book_pickup": ("book a pickup for order A-17", "booking"),
    "find_open_desk": ("find the desk that is open", "desk"),
}
"""For each tool, how the user asks for it and the random value that it returns."""

GREETING = "Grüße, 谢谢"
TYPED: Json = {
    "title": "Refund",
    "type": "object",
    "properties": {"receipt": {"type": "string"}, "percent": {"type": "integer"}},
    "required": ["receipt", "percent"],
    "additionalProperties": False,
}
TYPED_ANSWER: Json = {"text": '{"receipt": "{{seen.receipt}}", "percent": 40}'}


def thread(repository: str, number: int) -> str:
    return f"https://github.com/{repository}/issues/{number}"


def calls(*made: Json, **step: Any) -> Json:
    return {"calls": list(made), **step}


def again(call: Json) -> Json:
    """The model makes this call unless it can see the result already."""
    return calls(call, when={"unseen": _value(call)})


def answer(*made: Json, **step: Any) -> Json:
    """The values come last, so that any cut loses them."""
    values = ", ".join(f"{_value(call)} {{{{seen.{_value(call)}}}}}" for call in made)
    return {"text": f"{GREETING}. All that you asked for is done: {values}", **step}


def ran_once(call: Json) -> Json:
    return {"type": "tool_used", **call, "times": 1}


def done(*made: Json) -> list[Json]:
    """Each call ran once as asked, and the whole answer relays its result."""
    values = ", ".join(f"{_value(call)} {{{{random.{_value(call)}}}}}" for call in made)
    return [*map(ran_once, made), {"type": "contains", "value": values}]


def case(
    name: str,
    description: str,
    wanted: list[Json],
    steps: list[Json],
    accept: list[str],
    checks: list[Json] | None = None,
    **fields: Any,
) -> Case:
    """The user asks for the `wanted` calls; by default the checks are that they were done."""
    asked = " and ".join(_ASKS[call["name"]][0] for call in wanted)
    item = {
        "id": name,
        "description": description,
        "input": f"Please {asked}.",
        "tools": [call["name"] for call in wanted],
        "accept": accept,
        "mock_only": True,
        **{key: value for key, value in fields.items() if value not in (None, "")},
        "checks": done(*wanted) if checks is None else checks,
    }
    return item, steps


def bad_call(made: Case) -> Case:
    """It is evidence for the guarantee `bad-calls`."""
    item, steps = made
    return item | {"tags": [*item.get("tags", ()), "bad-calls"]}, steps


def _value(call: Json) -> str:
    return _ASKS[call["name"]][1]
