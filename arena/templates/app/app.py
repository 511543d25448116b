"""A small refund agent that knows nothing of Arena: `python app.py "Refund order 7"`."""

import json
import os
import sys
import urllib.request
import uuid
from typing import Any

import billing

PRICES_IN_CENTS = {7: 4200, 8: 1500}


def look_up(order: int) -> str:
    """Tells what an order cost."""
    return f"Order {order} cost {PRICES_IN_CENTS[order]} cents."


def refund(order: int) -> str:
    """Pays an order back in full."""
    key = str(uuid.uuid4())
    receipt: str = billing.pay_back(order, PRICES_IN_CENTS[order], idempotency_key=key)
    return receipt


TOOLS = {"look_up": look_up, "refund": refund}


def ask_model(messages: list[dict[str, Any]]) -> dict[str, Any]:
    takes = {"type": "object", "properties": {"order": {"type": "integer"}}, "required": ["order"]}
    tools = [
        {"type": "function", "function": {"name": n, "description": f.__doc__, "parameters": takes}}
        for n, f in TOOLS.items()
    ]
    request = urllib.request.Request(
        os.environ.get("OPENAI_BASE_URL", "https://api.openai.com/v1") + "/chat/completions",
        json.dumps({"model": "gpt-5.4-mini", "messages": messages, "tools": tools}).encode(),
        {
            "Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}",
            "Content-Type": "application/json",
        },
    )
    with urllib.request.urlopen(request, timeout=60) as response:
        reply: dict[str, Any] = json.load(response)["choices"][0]["message"]
    return reply


def main(task: str) -> None:
    messages: list[dict[str, Any]] = [{"role": "user", "content": task}]
    while (reply := ask_model(messages)).get("tool_calls"):
        messages.append(reply)
        for call in reply["tool_calls"]:
            tool, arguments = TOOLS[call["function"]["name"]], call["function"]["arguments"]
            result = tool(**json.loads(arguments))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    print(reply["content"])


if __name__ == "__main__":
    main(sys.argv[1])
