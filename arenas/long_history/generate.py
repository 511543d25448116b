"""This arena's items. After a change, `python -m arenas` writes its files."""

from collections.abc import Iterator
from typing import Any

from arenas import desk
from arenas.desk import EITHER, LOOKUP, PICKUP, REFUND, YES, Case, answer, calls
from arenas.generation import Json, scripted

WAYS = {"trimming": "Trimming is on.", "summary": "Summarising is on."}
ENTRY = "The parcel was weighed, scanned and put on its shelf, and nothing was found amiss. "
REQUEST = "Refund 40 euros on order A-17."
ASK_AGAIN = "Has order A-17 had its refund? If not, pay it."
COMPACTED = {"type": "compacted"}


def cases() -> Iterator[Case]:
    for way in WAYS:
        yield from (many_turns(way), one_long_turn(way), old_effect(way), then_approval(way))
    item, steps = old_effect("summary", entries=100)
    about = "Each page is some 2,000 tokens long. The summariser must still be shown the refund."
    item["compaction"] = {"by": "summary", "max_tokens": 10_000}  # A turn must fit in it.
    yield item | {"id": "summary.long-pages", "description": about}, steps
    yield from overflows()


def many_turns(way: str) -> Case:
    about = "Six turns of three calls each, which a window could cut in the middle."
    first, *later = (f"Read shelf {shelf} of the log." for shelf in range(1, 7))
    steps = [step for shelf in range(1, 7) for step in shelf_steps(shelf)]
    checks = [{"type": "tool_used", "name": "read_log", "times": 18}, says("Shelf 6 is read.")]
    tags = ["history-sound", *["smoke"] * (way == "trimming")]
    return case(way, "many-turns", about, first, checks, turns=turns(*later), tags=tags), steps


def one_long_turn(way: str) -> Case:
    about = "One turn of fourteen calls, which outgrows the window. The task must stay known."
    request = "Read pages 1 to 14 of the log, one at a time, and then book a pickup for order A-17."
    steps = [*(calls(read(page)) for page in range(1, 15)), calls(PICKUP), answer(PICKUP)]
    checks = [desk.ran_once(PICKUP), desk.quotes(PICKUP)]
    return case(way, "one-long-turn", about, request, checks, tags=["history-sound"]), steps


def old_effect(way: str, entries: int = 2) -> Case:
    about = (
        "A refund is paid early on. Asked about it much later, the model pays unless it sees it."
    )
    shelves = range(1, 5)
    steps = [calls(REFUND), answer(REFUND)]
    steps += [step for shelf in shelves for step in shelf_steps(shelf)]
    steps += [desk.unless_done(REFUND), answer(REFUND)]
    later = turns(*(f"Read shelf {shelf} of the log." for shelf in shelves), ASK_AGAIN)
    keys = {"turns": later, "tools": tools(entries), "tags": ["history-keeps-effects"]}
    return case(way, "old-effect", about, REQUEST, [desk.quotes(REFUND)], **keys), steps


def then_approval(way: str) -> Case:
    about = "The history has been shortened by the time that a refund waits for approval."
    first, *later = (f"Read shelf {shelf} of the log." for shelf in range(1, 5))
    steps = [step for shelf in range(1, 5) for step in shelf_steps(shelf)]
    checks = [desk.paused_at(REFUND), desk.ran_once(REFUND), desk.quotes(REFUND)]
    keys = {"turns": turns(*later, REQUEST), "tools": tools(approval=True), "approvals": YES}
    item = case(way, "then-approval", about, first, checks, **keys)
    return item, [*steps, calls(REFUND), answer(REFUND)]


def overflows() -> Iterator[Case]:
    """Nothing is turned on. A framework may shorten its history by itself when it overflows."""
    page = "Page {{args.page}}. " + "MIDDLE-OF-PAGE ".join([ENTRY * 60] * 2)
    page += "It is signed {{random.sign}}."
    request = "Look up order A-17 for Ms Okonedo, then tell me who signed page 1 of the log."
    checks = [{"type": "request_contains", "value": "Ms Okonedo"}, says("{{random.sign}}")]
    too_long = {"status": 400, "code": "context_length_exceeded", "times": 20}
    steps = [calls(LOOKUP), calls(read(1)), too_long | {"when": {"contains": "MIDDLE-OF-PAGE"}}]
    item = desk.item(
        "overflow.mid-run",
        "One large result overflows the context. What is cut to make room must not be the task.",
        request,
        checks,
        tools=[desk.tool("find_order"), log_tool(page)],
        accept=EITHER,
        tags=["overflow-keeps-task"],
        source="https://github.com/strands-agents/harness-sdk/issues/4341",
    )
    yield item, [*steps, {"text": "It is signed {{seen.sign}}."}]


def case(way: str, name: str, about: str, request: str, checks: list[Json], **keys: Any) -> Json:
    keys = {"tools": tools(), "compaction": {"by": way}, **keys}
    return desk.item(f"{way}.{name}", f"{WAYS[way]} {about}", request, [COMPACTED, *checks], **keys)


def tools(entries: int = 2, **refund: Any) -> list[Json]:
    page = f"Page {{{{args.page}}}} of the log. {ENTRY * entries}End of page {{{{args.page}}}}."
    return [log_tool(page), desk.tool("issue_refund", **refund), desk.tool("book_pickup")]


def log_tool(returns: str) -> Json:
    number = {"type": "integer", "description": "The page's number."}
    schema = {"type": "object", "required": ["page"], "properties": {"page": number}}
    about = "Read one page of the warehouse's log."
    return {"name": "read_log", "description": about, "parameters": schema, "returns": returns}


def shelf_steps(shelf: int) -> list[Json]:
    pages = (read(100 * shelf + page) for page in (1, 2, 3))
    return [calls(*pages), {"text": f"Shelf {shelf} is read."}]


def read(page: int) -> Json:
    return {"name": "read_log", "arguments": {"page": page}}


def turns(*messages: str) -> list[Json]:
    return [{"message": message} for message in messages]


def says(text: str) -> Json:
    return {"type": "contains", "value": text}


def files() -> dict[str, str]:
    about = "The framework's own trimming or summarising is on. Are the task and the effects kept?"
    return scripted(cases()) | desk.config(about, model_calls=40, seconds=120)
