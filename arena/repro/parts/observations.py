"""What an assertion can ask about a run."""

import json
import re
from typing import Any

from . import scenario
from .model import Data, exchanges, starts, walk


def count(records: list[Data], name: str, arguments: Data | None = None, /, **defaults: Any) -> int:
    """An argument that is left out equals null, or its default."""

    def whole(given: Data) -> Data:
        return defaults | {key: value for key, value in given.items() if value is not None}

    named = [whole(each["arguments"]) for each in records if each["name"] == name]
    return len(named) if arguments is None else named.count(whole(arguments))


def request_text(number: int | None = None) -> str:
    """All that a model could read in the conversation. By default, of the last request."""
    return str(exchanges[:number][-1].text) if exchanges else ""


def told(role: str) -> list[str]:
    """All that a model could read in each request of that role."""
    return [each.text for each in exchanges if each.role == role]


def news_after_failure(role: str, known: list[str]) -> list[str]:
    """The phrases that end the next role's request, beyond what anyone had `known` already."""
    failed = [n for n, each in enumerate(exchanges) if each.role == role and "times" in each.reply]
    heirs = [each.request for each in exchanges[max(failed, default=0) :] if each.role != role]
    turns = [each.get("messages") or each.get("input") or each["contents"] for each in heirs[:1]]
    last = [each[-1] if isinstance(each, list) else each for each in turns]
    texts = [each for each in walk(last) if isinstance(each, str)]
    for each in sorted(known, key=len, reverse=True):
        texts = [text.replace(each, "") for text in texts]
    flagged = re.findall('"is_error": true|"status": "error"', json.dumps(last))
    return flagged + [text for text in texts if re.search(r"\w[:,.]? +\w", text)]


def sent(key: str) -> list[Any]:
    """The values of that key, at any depth of any request."""
    parts = walk([each.request for each in exchanges])
    return [part[key] for part in parts if isinstance(part, dict) and key in part]


def offered(name: str) -> Data:
    """The tool as the model was told of it."""
    if scenario.GEMINI or scenario.BEDROCK:
        parts = (each for each in walk(sent("tools")) if isinstance(each, dict))
        return next((each for each in parts if str(each.get("name")).endswith(name)), {})
    tools = (tool.get("function", tool) for listed in sent("tools") for tool in listed)
    return next((tool for tool in tools if tool.get("name", "").endswith(name)), {})


def as_text(answer: Any) -> str:
    return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)


def as_data(answer: Any) -> Any:
    try:
        return json.loads(answer)
    except (TypeError, ValueError):
        return answer


def tokens_stated(figure: str) -> range:
    """A reply may be counted or not if it broke off, or came before the last call of the code."""
    stated = [(each.reply.get("usage", {}).get(figure, 0), each.reply) for each in exchanges]
    least = sum(tokens for tokens, reply in stated[starts[-1] :] if not reply.get("broken_off"))
    return range(least, sum(tokens for tokens, _ in stated) + 1)
