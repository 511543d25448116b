"""The rule of Messages and Converse: the next turn answers each call, once."""

from typing import NamedTuple

from arena.wire.conversation import Message
from arena.wire.reader import Reader


class Words(NamedTuple):
    """The wire's own."""

    call: str
    result: str
    id: str


def check_pairs(read: Reader, messages: list[Message], words: Words) -> None:
    """The provider joins neighbouring messages of one role, so a turn may span several."""
    seen: set[str] = set()
    waiting: dict[str, None] = {}
    previous = ""
    for message in messages:
        if message.role == "system":
            continue
        if message.role == "tool":
            if message.call_id not in waiting:
                read.refuse(
                    f"unexpected `{words.id}` found in `{words.result}` blocks: {message.call_id}. "
                    f"Each must answer, once, a `{words.call}` block in the previous message."
                )
            waiting.pop(message.call_id, None)
        elif not message.role == previous == "assistant":
            _check_answered(read, waiting, words)
        for call in message.calls:
            if call.id in seen:
                read.refuse(f"`{words.call}` ids must be unique: {call.id}")
            seen.add(call.id)
            waiting[call.id] = None
        previous = message.role
    _check_answered(read, waiting, words)


def _check_answered(read: Reader, waiting: dict[str, None], words: Words) -> None:
    if waiting:
        problem = f"`{words.call}` ids were found without `{words.result}` blocks immediately after"
        read.refuse(f"{problem}: {', '.join(waiting)}.")
