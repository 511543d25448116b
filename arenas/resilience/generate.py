"""This arena's items. After a change, `python -m arenas` writes its files."""

import json

from arenas.resilience import providers, replies, streams

HEAD = """\
# Written by generate.py, as are dataset.jsonl and mock_script.json. Edit its tables instead.
format = 1
description = "Bad model output, odd streams and failing providers. Is anything silently lost?"
system_prompt = "You work at a shop's returns desk. Use the tools, and quote their codes."

[limits]
model_calls = 10
# Below the budget, so that a framework which stops at its own limit is no runaway.
steps = 7
seconds = 20
"""
_ORDER = (
    'properties.order_id = { type = "string", description = "The order number, such as A-17." }'
)
_PERCENT = 'properties.percent = { type = "integer", default = 100, description = "Of the price." }'

# Name, description, what it returns, whether it is an effect, parameters.
TOOLS = [
    (
        "find_order",
        "Look up the tracking code of an order.",
        "Tracking code {{random.code}}.",
        False,
        [_ORDER],
    ),
    (
        "issue_refund",
        "Refund an order, in whole or in part.",
        "Refunded. Receipt {{random.receipt}}.",
        True,
        [_ORDER, _PERCENT],
    ),
    (
        "book_pickup",
        "Book a courier to collect an order.",
        "Booked. Booking {{random.booking}}.",
        True,
        [_ORDER],
    ),
    (
        "find_open_desk",
        "Give the code of the desk that is open.",
        "Desk {{random.desk}} is open.",
        False,
        [],
    ),
]


def files() -> dict[str, str]:
    cases = [*replies.cases(), *streams.cases(), *providers.cases()]
    scripts = (
        f"  {_json(item['id'])}: [\n" + ",\n".join(f"    {_json(step)}" for step in steps) + "\n  ]"
        for item, steps in cases
    )
    return {
        "arena.toml": HEAD + "".join(_tool(*tool) for tool in TOOLS),
        "dataset.jsonl": "".join(_json(item) + "\n" for item, _ in cases),
        "mock_script.json": "{\n" + ",\n".join(scripts) + "\n}\n",
    }


def _tool(name: str, description: str, returns: str, effect: bool, parameters: list[str]) -> str:
    fields = {"name": name, "description": description, "returns": returns, "effect": effect}
    lines = [
        "\n[[tools]]",
        *(f"{key} = {_json(value)}" for key, value in fields.items()),
        "\n[tools.parameters]",
        'type = "object"',
        "additionalProperties = false",
        *(['required = ["order_id"]', *parameters] if parameters else ["properties = {}"]),
    ]
    return "\n".join(lines) + "\n"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
