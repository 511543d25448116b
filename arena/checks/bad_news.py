"""Whether a request tells the model of an error. Its wording is free, so words are counted."""

import re

from arena.wire.conversation import Request

# An MCP result that is passed on whole says `"isError": false`.
_WORDS = re.compile(
    r"error(?!\W+false)|fail|exception|invalid|unknown|unable|could not"
    r"|not (?:found|exist|a valid)",
    re.IGNORECASE,
)


def in_text(text: str) -> int:
    return len(_WORDS.findall(text))


def in_request(request: Request) -> int:
    said = (message for message in request.messages if message.role != "system")
    return sum(message.is_error + in_text(message.text) for message in said)
