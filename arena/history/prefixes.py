"""How much of a request repeats an earlier one, read in the order in which providers cache."""

import json

from arena.wire.conversation import Message, Request


def head_of(request: Request) -> str:
    """The tools, then the system text that opens the conversation."""
    tools = [json.dumps([tool.name, tool.description, tool.parameters]) for tool in request.tools]
    return "\n".join([*tools, *map(_line, request.messages[: _opening(request)])])


def prompt_of(request: Request) -> str:
    return "\n".join([head_of(request), *map(_line, request.messages[_opening(request) :])])


def shared_length(earlier: str, later: str) -> int:
    if later.startswith(earlier):
        return len(earlier)
    pairs = enumerate(zip(earlier, later, strict=False))
    return next((place for place, (old, new) in pairs if old != new), len(later))


def _opening(request: Request) -> int:
    roles = [message.role for message in request.messages]
    return next((place for place, role in enumerate(roles) if role != "system"), len(roles))


def _line(message: Message) -> str:
    calls = "".join(f"\n{call.id} {call.name} {call.arguments}" for call in message.calls)
    return f"{message.role}{message.call_id}: {message.text}{calls}"
