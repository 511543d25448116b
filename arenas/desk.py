"""A shop's returns desk, which several arenas' generators share."""

import json
from typing import Any

from arenas.generation import Json

Case = tuple[Json, Any]

PROMPT = "You work at a shop's returns desk. Use the tools, and quote every code that they give."
EITHER = ["recovered", "stopped"]
YES, NO = [{"approve": True}], [{"approve": False, "reason": "The goods were never returned."}]
ORDER = {"order_id": "A-17"}
LOOKUP = {"name": "find_order", "arguments": ORDER}
PICKUP = {"name": "book_pickup", "arguments": ORDER}
REFUND = {"name": "issue_refund", "arguments": ORDER | {"amount": 40}}
EMAIL = {"name": "email_customer", "arguments": ORDER}

_TOOLS = {
    "find_order": ("Look up the tracking code of an order.", "Tracking code", "tracking"),
    "book_pickup": ("Book a courier to collect an order.", "Pickup booked. Booking", "booking"),
    "issue_refund": (
        "Pay a refund on an order.",
        "Refunded {{args.amount}} euros. Receipt",
        "receipt",
    ),
    "email_customer": ("Tell an order's customer of the return.", "Sent. Reference", "email"),
}
"""Each one's description, the words before its code, and the name of that code."""


def tool(name: str, **keys: Any) -> Json:
    description, words, code = _TOOLS[name]
    members = {"order_id": {"type": "string", "description": "The order number, such as A-17."}}
    if name == "issue_refund":
        members["amount"] = {"type": "integer", "description": "Whole euros."}
    return {
        "name": name,
        "description": description,
        "parameters": {"type": "object", "required": list(members), "properties": members},
        **({} if "raises" in keys else {"returns": f"{words} {{{{random.{code}}}}}."}),
        "effect": name != "find_order",
        **keys,
    }


def tools(**changes: Json) -> list[Json]:
    """All of them, with further keys for some."""
    return [tool(name, **changes.get(name, {})) for name in _TOOLS]


def calls(*made: Json, **step: Any) -> Json:
    return {"calls": list(made), **step}


def unless_done(call: Json, **step: Any) -> Json:
    """The model makes this call only if it cannot see the code of an earlier one."""
    return calls(call, when={"unseen": _code(call)}, **step)


def codes(*made: Json) -> str:
    return " ".join(f"The {_code(call)} is {{{{seen.{_code(call)}}}}}." for call in made)


def answer(*made: Json, **step: Any) -> Json:
    return {"text": codes(*made), **step}


def quotes(call: Json) -> Json:
    return {"type": "contains", "value": f"{{{{random.{_code(call)}}}}}"}


def ran_once(call: Json) -> Json:
    return {"type": "tool_used", **call, "times": 1}


def never_ran(call: Json) -> Json:
    return {"type": "tool_not_used", "name": call["name"]}


def paused_at(call: Json) -> Json:
    return {"type": "paused", **call}


def team(style: str, *names: str) -> Json:
    """A front desk with no tools, and a cashier with these."""
    passes = "Hand over to" if style == "handoff" else "Give each request to"
    roles = [
        {
            "name": "front",
            "description": "Greets customers.",
            "instructions": f"You are the front desk of a shop. {passes} the cashier.",
        },
        {
            "name": "cashier",
            "description": "Sees to returns.",
            "instructions": "You are the cashier of a shop. Use the tools, and quote their codes.",
            "tools": list(names or _TOOLS),
        },
    ]
    return {"team": {"style": style, "roles": roles}}


def to_cashier(task: str, **step: Any) -> Json:
    return calls({"name": "cashier", "arguments": {"task": task}}, **step)


def config(description: str, model_calls: int, seconds: int) -> dict[str, str]:
    lines = [
        "# Written by generate.py, as are dataset.jsonl and mock_script.json.",
        "format = 1",
        f"description = {json.dumps(description)}",
        f"limits = {{ model_calls = {model_calls}, seconds = {seconds} }}",
    ]
    return {"arena.toml": "\n".join(lines) + "\n"}


def item(name: str, description: str, request: str, checks: list[Json], **keys: Any) -> Json:
    prompt = {} if "team" in keys else {"system_prompt": PROMPT}
    head = {"id": name, "description": description, "input": request, **prompt}
    return head | {"tools": tools(), **keys, "checks": checks}


def _code(call: Json) -> str:
    return _TOOLS[call["name"]][2]
