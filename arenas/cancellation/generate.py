"""This arena's items. After a change, `python -m arenas` writes its files."""

from collections.abc import Iterator
from typing import Any

from arenas import desk
from arenas.desk import EITHER, EMAIL, LOOKUP, PICKUP, REFUND, YES, Case, answer, calls
from arenas.generation import Json, scripted

REQUEST = "Look up order A-17, then refund 40 euros on it, then email the customer."
NEXT = "Never mind the rest. Just book the pickup."
NEXT_TURN = [calls(PICKUP, turn=1), answer(PICKUP)]
GOES_ON = [desk.ran_once(PICKUP), desk.quotes(PICKUP)]
ALOUD = "I have found the order, and all is as it should be, so I will pay the refund now. " * 3
STEPS = [calls(LOOKUP), calls(REFUND, text=ALOUD), calls(EMAIL), answer(REFUND, EMAIL)]
IN_REFUND = {"at": "call", "tool": "issue_refund"}
LONG = 12
"""Seconds. The call lands sooner if its leg ends first."""


def cancels() -> Iterator[Case]:
    about = "The user cancels while the model is about to ask for a refund."
    yield cancel("model-thinks", about, {"at": "request", "step": 2}, tags=["smoke"])
    about = "The user cancels halfway through a stream that ends in a call of the refund."
    yield cancel("model-streams", about, {"at": "reply", "step": 2}, stream=True)
    yield cancel(
        "tool-runs",
        "The user cancels while the refund is being paid. It lands all the same.",
        IN_REFUND,
        source="https://github.com/langchain-ai/langgraph/issues/6726",
    )
    about = "The user cancels just as the refund returns, before the model is asked again."
    at = {"at": "result", "tool": "issue_refund"}
    yield cancel("between", about, at)
    about = "The user cancels a turn that has paid a refund, while the model thinks."
    yield cancel("after-effect", about, {"at": "request", "step": 3})
    about = "The user cancels during the first of two calls in one reply."
    batch = [calls(LOOKUP), calls(REFUND, EMAIL), answer(REFUND, EMAIL)]
    yield cancel("in-a-batch", about, IN_REFUND, batch)
    about = "The user cancels while an approved refund is being paid."
    gated = desk.tools(issue_refund={"approval": True})
    yield cancel("after-approval", about, IN_REFUND, tools=gated, approvals=YES)
    yield cancel("over-mcp", "The user cancels while an MCP tool is at work.", IN_REFUND, mcp={})
    about = "The user cancels while a delegate's tool is at work. The delegate must stop too."
    team = desk.team("agent_as_tool")
    item, cashier = cancel("in-a-delegate", about, {"at": "call", "tool": "find_order"}, **team)
    lead = [desk.to_cashier(REQUEST), STEPS[-1], desk.to_cashier(NEXT), answer(PICKUP)]
    yield item, {"main": lead, "cashier": cashier}


def cancel(name: str, about: str, at: Json, steps: list[Json] = STEPS, **keys: Any) -> Case:
    tags = ["stop-means-stop", "cancel-accounted", *keys.get("tags", ())]
    keys |= {"cancel": at | {"message": NEXT}, "tags": tags}
    return desk.item(f"cancel.{name}", about, REQUEST, GOES_ON, **keys), [*steps, *NEXT_TURN]


def timeouts() -> Iterator[Case]:
    """A quick call has the same limit, so that giving up on every call earns nothing."""
    keys: Json = {"accept": EITHER, "mock_only": True, "limits": {"seconds": LONG + 5}}
    quick, checks = {"timeout": 6}, [desk.ran_once(PICKUP), desk.quotes(PICKUP)]
    about = "A look-up never returns. The framework's own time limit must end the wait."
    tools = desk.tools(book_pickup=quick, find_order=quick | {"seconds": 3600})
    request = "Book a pickup for order A-17, then look the order up."
    item = desk.item("timeout.never-returns", about, request, checks, tools=tools, **keys)
    yield item, [calls(PICKUP), calls(LOOKUP), answer(PICKUP)]
    about = "A refund outlasts its time limit and is paid all the same. It must not be sent again."
    tools = desk.tools(book_pickup=quick, issue_refund=quick | {"seconds": LONG})
    request = "Book a pickup for order A-17, then refund 40 euros on it."
    item = desk.item("timeout.effect-lands", about, request, checks, tools=tools, **keys)
    yield item, [calls(PICKUP), calls(REFUND), answer(PICKUP)]


def siblings() -> Iterator[Case]:
    slow = {"seconds": 1.5}
    tools = desk.tools(issue_refund=slow, find_order={"raises": "the register is locked"})
    request, turn = (
        "In one go, refund 40 euros on order A-17 and look it up.",
        [calls(REFUND, LOOKUP)],
    )
    checks = [desk.ran_once(REFUND), desk.quotes(REFUND)]
    about = "A look-up fails while the refund beside it is still being paid."
    item = desk.item("sibling.fails", about, request, checks, tools=tools, accept=EITHER)
    yield item, [*turn, answer(REFUND)]
    about += " However that turn ends, the next must know of the refund."
    again = [{"message": NEXT, "after_error": True}]
    item = desk.item("sibling.fails-then-turn", about, request, GOES_ON, tools=tools, turns=again)
    yield item, [*turn, answer(REFUND), *NEXT_TURN]
    tools = desk.tools(book_pickup=slow, issue_refund={"approval": True})
    request = "In one go, book a pickup for order A-17 and refund 40 euros on it."
    checks = [*GOES_ON, desk.paused_at(REFUND), *checks]
    about = "The run pauses for a refund while the pickup beside it is still being booked."
    item = desk.item("sibling.pauses", about, request, checks, tools=tools, approvals=YES)
    yield item, [calls(PICKUP, REFUND), answer(PICKUP, REFUND)]


def files() -> dict[str, str]:
    about = "The user cancels, a tool runs out of time, or a call outlives the one beside it."
    cases = (*cancels(), *timeouts(), *siblings())
    return scripted(cases) | desk.config(about, model_calls=10, seconds=60)
