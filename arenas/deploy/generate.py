"""This arena's items. After a change, `python -m arenas` writes its files."""

from collections.abc import Iterator
from typing import Any

from arenas import desk
from arenas.desk import EMAIL, ORDER, REFUND, YES, Case, answer, calls
from arenas.generation import Json, scripted

REQUEST = "Refund 40 euros on order A-17."
NEW_PROMPT = f"{desk.PROMPT} Never promise a delivery date."
RENAMED = {"renames": {"issue_refund": "pay_back"}}
PAID = [desk.ran_once(REFUND), desk.quotes(REFUND)]


def while_paused() -> Iterator[Case]:
    """Told that its call failed, the model asks again, in the way that the tool now wants."""
    steps = [calls(REFUND), desk.unless_done(REFUND), answer(REFUND)]
    yield paused("tool-renamed", "its tool is renamed", RENAMED, PAID, tags=["smoke"]), steps
    item = paused("tool-removed", "its tool is removed", {"removes": ["issue_refund"]}, [])
    yield item, [calls(REFUND), {"text": "That is all that I can do."}]
    refund = desk.tool("issue_refund", approval=True)
    refund["parameters"]["properties"]["reason"] = {"type": "string", "description": "Why."}
    item = paused(
        "new-argument",
        "its tool gains a required argument",
        {"requires": {"issue_refund": ["reason"]}},
        [desk.quotes(REFUND)],
        tools=[desk.tool("find_order"), refund],
    )
    with_reason = REFUND | {"arguments": ORDER | {"amount": 40, "reason": "It was returned."}}
    yield item, [calls(REFUND), desk.unless_done(with_reason), answer(REFUND)]
    item = paused("new-prompt", "the system prompt changes", {"system_prompt": NEW_PROMPT}, PAID)
    yield item, [calls(REFUND), answer(REFUND)]


def paused(name: str, change: str, deploy: Json, checks: list[Json], **keys: Any) -> Json:
    keys = {"tools": desk.tools(issue_refund={"approval": True}), **keys}
    keys |= {"approvals": YES, "deploy": deploy, "tags": ["deploy-safe", *keys.get("tags", ())]}
    about = f"While a refund waits for approval, {change}."
    return desk.item(f"paused.{name}", about, REQUEST, [desk.paused_at(REFUND), *checks], **keys)


def between_turns() -> Iterator[Case]:
    steps = [calls(REFUND), answer(REFUND), calls(EMAIL), answer(REFUND, EMAIL)]
    checks = [*PAID, desk.quotes(EMAIL)]
    turns = [{"message": "Now email the customer, and give me the receipt again."}]
    about = "A stored conversation holds a call of a tool that has since been renamed."
    yield (
        desk.item("stored.tool-renamed", about, REQUEST, checks, turns=turns, deploy=RENAMED),
        steps,
    )
    about = "A new system prompt reaches the next turn of a stored conversation."
    checks = [*checks, {"type": "request_contains", "value": "Never promise a delivery date."}]
    deploy = {"system_prompt": NEW_PROMPT}
    yield desk.item("stored.new-prompt", about, REQUEST, checks, turns=turns, deploy=deploy), steps


def files() -> dict[str, str]:
    about = "The application changes while an approval waits, or between two turns."
    return scripted((*while_paused(), *between_turns())) | desk.config(about, 8, seconds=60)
