"""What a framework put into a request that neither the user, the model nor a tool wrote."""

import heapq
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from arena.history.events import ModelReply, ToolRan
from arena.history.record import History
from arena.history.requests import conversations
from arena.scenario.arguments import same_tool
from arena.scenario.items import Item
from arena.wire.conversation import Request

_NUMBER = re.compile(r"(?<= message) \d+")
_same_tool = lru_cache(maxsize=1024)(same_tool)


@dataclass(frozen=True, slots=True)
class Addition:
    place: str
    """Such as "system message 1, after the system prompt"."""
    text: str
    """Exactly as sent. Text of the user's that the framework rewrote is a part of it."""

    @property
    def unnumbered_place(self) -> str:
        return _NUMBER.sub("", self.place, count=1)

    @property
    def size(self) -> int:
        return len(self.text.encode(errors="replace"))


def additions(item: Item, history: History, number: int = 1) -> list[Addition]:
    """To the request of this number: none if there is no such request."""
    request = conversations(history).get(number)
    return additions_to(request, item, history, number) if request else []


def additions_to(request: Request, item: Item, history: History, number: int) -> list[Addition]:
    own = _own_texts(item, history, number)
    return [*_to_messages(request, own), *_to_tools(item, request)]


def additions_to_each(
    requests: dict[int, Request], item: Item, history: History
) -> Iterator[tuple[int, list[Addition]]]:
    """In order. Most requests offer the tools of the one before, which are not searched again."""
    offered, to_tools = None, []
    for number, request in sorted(requests.items()):
        if request.tools != offered:
            offered, to_tools = request.tools, [*_to_tools(item, request)]
        yield number, [*_to_messages(request, _own_texts(item, history, number)), *to_tools]


def _to_messages(request: Request, own: dict[str, str]) -> Iterator[Addition]:
    for place, message in enumerate(request.messages, 1):
        if message.text and message.text not in own:
            yield from _around(message.text, own, f"{message.role} message {place}")


def _own_texts(item: Item, history: History, number: int) -> dict[str, str]:
    """Each text that the framework was given before that request, and what to call it."""
    replies = (each.text for each in history.of(ModelReply) if each.number < number)
    own = dict.fromkeys(filter(None, replies), "the model's reply")
    if number > 1:
        own |= {ran.result: "a tool's result" for ran in history.of(ToolRan)}
    for feature in item.features:
        own |= feature.texts(item, history.seed)
    later = (*item.messages, *(item.reuse.inputs if item.reuse else ()))
    own |= dict.fromkeys((item.input, *later), "the user's message")
    return own | {item.system_prompt: "the system prompt"}


def _to_tools(item: Item, request: Request) -> Iterator[Addition]:
    offered = tuple(tool.name for tool in request.tools)
    declared = {_same_tool(tool.name, offered): tool for tool in item.tools}
    for tool in request.tools:
        if tool.name in declared:
            own = {declared[tool.name].description: "its description"}
            yield from _around(tool.description, own, f"the tool {tool.name}")
        else:
            schema = json.dumps(tool.parameters, ensure_ascii=False)
            yield Addition(f"a tool of its own, {tool.name}", f"{tool.description}\n{schema}")


def _around(text: str, own: dict[str, str], place: str) -> Iterator[Addition]:
    start, after = 0, ""
    for at, found in _occurrences(text, own):
        if at > start:
            yield Addition(f"{place}, before {own[found]}", text[start:at])
        start, after = at + len(found), f", after {own[found]}"
    if text[start:]:
        yield Addition(place + after, text[start:])


def _occurrences(text: str, wanted: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The first of each, the longest winning. A second copy is the framework's doing."""
    # Not a regular expression: compiling one for each message costs more than all the rest.
    ahead = [(at, -len(each), each) for each in wanted if each and (at := text.find(each)) >= 0]
    heapq.heapify(ahead)
    met, end = set(), 0
    while ahead:
        at, rank, each = heapq.heappop(ahead)
        if at >= end:
            end = at + len(each)
            if each not in met:
                met.add(each)
                yield at, each
        if (at := text.find(each, end)) >= 0:
            heapq.heappush(ahead, (at, rank, each))
