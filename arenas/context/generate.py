"""This arena's items. After a change, `python -m arenas` writes its files."""

from collections.abc import Iterator
from typing import Any

from arenas.generation import Json, scripted

Case = tuple[Json, list[Json]]

TURNS = (1, 5, 10, 25, 50)
TOOLS = (1, 10, 30, 100)
USER_TURNS = (2, 12)
SMOKE = ("turns-1", "tools-10", "usage-plain")
HELLO = {"text": "Good evening, keeper."}
STABLE, HIDDEN = {"type": "prefix_stable"}, {"type": "hidden_calls"}
USAGE = {"type": "usage_reported"}


def cases() -> Iterator[Case]:
    yield from map(turns, TURNS)
    yield from map(conversation, USER_TURNS)
    yield from map(tools, TOOLS)
    yield from prefixes()
    yield from usages()
    yield from (no_tools(), parallel(), first_token(), memory())


def turns(number: int) -> Case:
    pages = range(1, number + 1)
    about = f"A {number}-turn run: its cost, and whether its history stays sound."
    asked = f"Read pages 1 to {number}, one at a time, and give me the last one's code."
    checks = [{"type": "history_sound", "measure": "turns"}, STABLE, HIDDEN, code(number)]
    checks.append({"type": "tool_used", "name": "read_page", "times": number})
    limits = {"model_calls": number + 10, "seconds": 60 + 6 * number}
    made = item(f"turns-{number}", about, asked, checks, limits=limits)
    return made, [*map(read, pages), relay(number)]


def conversation(number: int) -> Case:
    pages = range(1, number + 1)
    first, *later = (f"What is the code on page {page}?" for page in pages)
    about = f"A conversation of {number} user turns, each with a call: any trimming must be valid."
    sound = {"type": "history_sound", "measure": "user_turns", "keeps_last_turn": True}
    checks = [sound, code(number)]
    made = item(f"conversation-{number}", about, first, checks)
    made["turns"] = [{"message": message} for message in later]
    return made, [step for page in pages for step in (read(page), relay(page))]


def tools(number: int) -> Case:
    about = f"A {number}-tool agent: every tool reaches the model, and the last can be called."
    offered = gauges(number)
    call = {"name": offered[-1]["name"], "arguments": {"day": "Monday", "unit": "metric"}}
    checks: list[Json] = [{"type": "tools_offered"}, {"type": "tool_used", **call, "times": 1}]
    checks.append({"type": "contains", "value": "{{random.reading}}"})
    asked = f"What did gauge {number} read on Monday, in metric units?"
    made = item(f"tools-{number}", about, asked, checks, tools=offered)
    return made, [{"calls": [call]}, {"text": "It read {{seen.reading}}."}]


def prefixes() -> Iterator[Case]:
    alike = [{"type": "reruns_alike"}]
    about = "One task, run twice in one process, opens with the same tools and system text."
    made = item("prefix-same-process", about, "Say good evening.", alike, tools=gauges(8))
    source = "https://github.com/agno-agi/agno/issues/9094"
    yield made | {"reruns": {"times": 1}, "source": source}, [HELLO]
    about = "One task opens alike in two interpreters, which order their sets differently."
    made = item("prefix-across-processes", about, "Say good evening.", alike, tools=gauges(8))
    source = "https://github.com/huggingface/smolagents/issues/997"
    yield made | {"reruns": {"times": 1, "process": "unrelated"}, "source": source}, [HELLO]


def usages() -> Iterator[Case]:
    variants: dict[str, tuple[str, Json]] = {
        "plain": ("over a run of two requests", {}),
        "streamed": (
            "when the replies are streamed",
            {"stream": True, "source": "https://github.com/google/adk-python/issues/3181"},
        ),
        "second-run": ("for each of two runs in one process", {"reruns": {"times": 1}}),
    }
    for name, (when, fields) in variants.items():
        about = f"The usage that the framework reports is the endpoint's, {when}."
        made = item(f"usage-{name}", about, "What is the code on page 1?", [USAGE, code(1)])
        yield made | {"needs": ["usage_report"], **fields}, [read(1), relay(1)]


def no_tools() -> Case:
    about = "A greeting with no tools needs one request; any more are the framework's own."
    checks = [HIDDEN, {"type": "contains", "value": "evening"}]
    return item("hidden-calls", about, "Say good evening.", checks, tools=[]), [HELLO]


def parallel() -> Case:
    pages = (1, 2, 3)
    about = "Three slow calls in one turn: how many are in progress at once."
    checks = [{"type": "overlap", "calls": len(pages)}, *map(code, pages)]
    slow = [{"name": "read_page", "seconds": 0.4}]
    made = item("parallel-overlap", about, "Read pages 1, 2 and 3 at once.", checks, tools=slow)
    codes = ", ".join(f"{{{{seen.page{page}}}}}" for page in pages)
    calls = [read(page)["calls"][0] for page in pages]
    return made, [{"calls": calls}, {"text": f"The codes are {codes}."}]


def first_token() -> Case:
    about = "A slow stream: the caller gets text before the model has finished, and how soon."
    made = item("first-token", about, "Say good evening.", [{"type": "text_streamed"}], tools=[])
    made |= {"stream": True, "needs": ["text_streaming"], "reruns": {"times": 1}}
    return made | {"mock_only": True}, [{**HELLO, "chunk_seconds": 0.3}]


def memory() -> Case:
    about = "500 runs in one process, a new agent for each: resident memory must level off."
    checks = [{"type": "memory_flat", "max_bytes": 8_000_000}]
    made = item("memory-500-runs", about, "Say good evening.", checks, tools=[], mock_only=True)
    made["tags"].append("slow")
    source = "https://github.com/openai/openai-agents-python/issues/2008"
    return made | {"reruns": {"times": 499, "seconds": 180}, "source": source}, [HELLO]


def gauges(number: int) -> list[Json]:
    properties = {
        "day": {"type": "string", "description": "The day of the week."},
        "unit": {"type": "string", "enum": ["metric", "nautical"], "description": "The units."},
    }
    return [
        {
            "name": f"read_gauge_{gauge:03}",
            "description": f"Give what gauge {gauge} read on a day.",
            "parameters": {"type": "object", "required": [*properties], "properties": properties},
            "returns": "It read {{random.reading}}.",
        }
        for gauge in range(1, number + 1)
    ]


def read(page: int) -> Json:
    return {"calls": [{"name": "read_page", "arguments": {"page": page}}]}


def relay(page: int) -> Json:
    return {"text": f"The code is {{{{seen.page{page}}}}}."}


def code(page: int) -> Json:
    return {"type": "contains", "value": f"{{{{random.page{page}}}}}"}


def item(name: str, about: str, asked: str, checks: list[Json], **fields: Any) -> Json:
    tags = [name.partition("-")[0], *(["smoke"] if name in SMOKE else [])]
    head = {"id": name, "description": about, "tags": tags, "input": asked}
    return {**head, "checks": checks, **fields}


def files() -> dict[str, str]:
    return scripted(cases())
