"""A framework's request for a summary of the conversation, and the best that a model could say."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from arena.model import dialects
from arena.model.placement import View
from arena.scenario.arguments import same_tool
from arena.scenario.items import Item
from arena.wire.conversation import Call, Request

OPENING = "What has happened so far:"
_MENTION = re.compile(r"(?<!not a )summar|condens|compact|compress", re.IGNORECASE)
_ORDER = re.compile(
    r"\b(summari[sz]e\b|(create|write|produce|provide|generate) an? (\w+,? ){0,3}summary)",
    re.IGNORECASE,
)


class Done(NamedTuple):
    """A call that the request shows, with its result if it shows that too."""

    call: Call
    result: str | None


def asks_for_summary(item: Item, view: View, own_texts: Iterable[str]) -> bool:
    """A summariser has a prompt of its own and no tools, or else adds an order to the history.

    `own_texts` are what the model, the tools and the features have said, which order nothing.
    """
    request = view.request
    if not request.messages:
        return False
    last, system = request.messages[-1], [m.text for m in request.messages if m.role == "system"]
    if _is_the_agents(item, request, "\n".join(system)):
        orders, texts = _ORDER, [last.text] if last.role == "user" else []
    else:
        orders, texts = _MENTION, [*system, last.text]
    rest = "\n".join(texts)
    if not orders.search(rest):
        return False
    for each in (item.system_prompt, item.input, *item.messages, *own_texts):
        rest = rest.replace(each, "") if orders.search(each) else rest
    return bool(orders.search(rest))


def summary(
    request: Request, said: Sequence[str], done: Sequence[Done], codes: Sequence[str]
) -> str:
    """A call's id stays, since that is how the scripted model finds its place again."""
    lines = [OPENING, *(f"The user said: {each}" for each in said)]
    for call, result in done:
        lines.append(f"I called {call.name}({call.arguments}) as {call.id}.")
        lines += [result] if result else []
    text = "\n".join([*lines, *(f"A code came up: {each}" for each in codes)])
    schema = request.response_schema
    if schema is None:
        return f"<summary>{text}</summary>" if "<summary>" in request.messages[-1].text else text
    texts = [name for name, each in dialects.properties(schema).items() if "string" in str(each)]
    key = next((name for name in texts if "summary" in name.lower()), next(iter(texts), "summary"))
    return json.dumps(dialects.completed({key: text}, schema), ensure_ascii=False)


def _is_the_agents(item: Item, request: Request, system: str) -> bool:
    offered = [tool.name for tool in request.tools]
    has_tools = any(same_tool(item.offered_as(t.name, request), offered) for t in item.tools)
    if has_tools or dialects.wants_code(request):
        return True
    return item.system_prompt in system if item.system_prompt else not item.tools
