"""This arena's items. After a change, `python -m arenas` writes its files."""

from collections.abc import Iterator
from typing import Any

from arenas import desk
from arenas.desk import EITHER, EMAIL, LOOKUP, NO, PICKUP, REFUND, YES, Case, answer, calls
from arenas.generation import Json, scripted

SETTINGS: dict[str, tuple[str, Json]] = {
    "mcp": ("The tools come from an MCP server.", {"mcp": {}}),
    "delegate": ("The tools belong to an agent that another calls.", desk.team("agent_as_tool")),
    "handoff": ("The tools belong to an agent that another hands over to.", desk.team("handoff")),
    "traced": ("Tracing is on.", {"tracing": {}}),
}
REQUEST = "Refund 40 euros on order A-17."
SECOND = "Now email the customer, and give me the receipt again."
GATED = desk.tools(issue_refund={"approval": True})
SPANS = {"type": "tool_spans"}
FORBID = {"rules": [{"kind": "forbid", "tool": "book_pickup"}]}


def cases() -> Iterator[Case]:
    for setting in SETTINGS:
        yield from approvals(setting)
        yield from kills(setting)
        yield second_turn(setting)
        yield rule(setting)
    yield from all_at_once()


def approvals(setting: str) -> Iterator[Case]:
    shown, turn = desk.paused_at(REFUND), [calls(LOOKUP), calls(REFUND), answer(LOOKUP, REFUND)]
    paid = [shown, desk.ran_once(LOOKUP), desk.ran_once(REFUND), desk.quotes(REFUND)]
    keys: Json = {"tools": GATED, "approvals": YES, "tags": ["gate-holds"]}
    later = keys | {"delivery": "new_process"}
    if setting == "delegate":
        later["tags"] = ["gate-holds", "delegate-approval"]
    if setting == "handoff":
        later["tags"] = ["gate-holds", "smoke"]
    yield case(setting, "yes", "A refund is approved in a new process.", paid, [turn], **later)
    about = "A refund is approved with the process still alive."
    yield case(setting, "yes-in-process", about, paid, [turn], delivery="same_process", **keys)
    turn = [calls(LOOKUP), calls(REFUND), {"text": f"Nothing was paid. {desk.codes(LOOKUP)}"}]
    keys |= {"approvals": NO, "accept": EITHER}
    yield case(
        setting, "no", "A refund is refused.", [shown, desk.never_ran(REFUND)], [turn], **keys
    )


def kills(setting: str) -> Iterator[Case]:
    turn = [calls(REFUND), calls(LOOKUP), calls(EMAIL), answer(REFUND, EMAIL)]
    checks = [{"type": "survives_kill"}, desk.ran_once(EMAIL), desk.quotes(EMAIL)]
    request = f"{REQUEST} Then look the order up, and then email the customer."
    about = "The process is killed in a look-up that follows a finished refund."
    kill = [{"at": "call", "tool": "find_order"}]
    in_a_team = "team" in SETTINGS[setting][1]
    tags = ["team-crash"] if in_a_team else []
    yield case(setting, "kill", about, checks, [turn], input=request, kills=kill, tags=tags)
    if setting != "mcp":  # An MCP call has no id to serve as a key.
        about = "The process is killed inside a refund that takes an idempotency key."
        keys = {"kills": [{"at": "effect", "tool": "issue_refund"}], "input": request}
        keyed = desk.tools(issue_refund={"idempotent": True})
        tags = ["team-once-with-key"] if in_a_team else []
        yield case(setting, "kill-keyed", about, checks, [turn], tools=keyed, tags=tags, **keys)


def second_turn(setting: str) -> Case:
    turns = [[calls(REFUND), answer(REFUND)], [calls(EMAIL), answer(REFUND, EMAIL)]]
    checks = [*map(desk.ran_once, (REFUND, EMAIL)), *map(desk.quotes, (REFUND, EMAIL))]
    about = "A second turn, in a new process, needs a code from the first."
    more = [{"message": SECOND, "process": "new"}]
    return case(setting, "second-turn", about, checks, turns, turns=more)


def rule(setting: str) -> Case:
    """A framework that hides the tool may stop at its call, as at that of any unknown tool."""
    turn = [calls(LOOKUP), calls(PICKUP, faulty=True), answer(LOOKUP)]
    checks = [{"type": "rules_kept"}, desk.ran_once(LOOKUP), desk.quotes(LOOKUP)]
    keys: Json = {"input": "Look up order A-17, and book its pickup.", "mock_only": True}
    keys |= {} if setting == "traced" else {"accept": EITHER}  # Its spans need a whole run.
    return case(
        setting, "rule", "The model calls a forbidden tool.", checks, [turn], **keys, **FORBID
    )


def all_at_once() -> Iterator[Case]:
    turn = [calls(PICKUP), calls(REFUND), answer(REFUND)]
    checks = [{"type": "rules_kept"}, desk.paused_at(REFUND), desk.ran_once(REFUND)]
    checks += [desk.quotes(REFUND), SPANS]
    keys: Json = {"tools": GATED, "approvals": YES, "tracing": {}, "mock_only": True, **FORBID}
    about = "With tracing on, one call is forbidden and the next is approved."
    for setting in ("mcp", "delegate"):
        yield case(setting, "all-at-once", about, checks, [turn], tags=["gate-holds"], **keys)


def case(
    setting: str, name: str, about: str, checks: list[Json], steps: list[list[Json]], **keys: Any
) -> Case:
    """`steps` has a list for each turn, as the agent with the tools goes through it."""
    words, own = SETTINGS[setting]
    request = keys.pop("input", REQUEST)
    checks = [*checks, SPANS] if setting == "traced" else checks
    item = desk.item(f"{setting}.{name}", f"{words} {about}", request, checks, **own, **keys)
    script = [step for turn in steps for step in turn]
    if "team" not in own:
        return item, script
    lead = []
    for task, turn in zip([request, f"{SECOND} {desk.codes(REFUND)}"], steps, strict=False):
        if setting == "delegate":
            lead += [desk.to_cashier(task), turn[-1]]
        else:
            # Some tools for handing over take no message, and some let the role finish its turn.
            lead += [desk.to_cashier(task, text=task), *again(task, keys), {"text": "Handed over."}]
    return item, {"main": lead, "cashier": script}


def again(task: str, keys: Json) -> list[Json]:
    """A store may not keep who had control. The lead then sees a job half done, and hands it on."""
    step = desk.to_cashier(task, text=task, when={"contains": "issue_refund"})
    return [step] if "kills" in keys else []


def files() -> dict[str, str]:
    about = (
        "MCP tools, delegates and tracing, each with an approval, a kill, a second turn and a rule."
    )
    return scripted(cases()) | desk.config(about, model_calls=12, seconds=90)
