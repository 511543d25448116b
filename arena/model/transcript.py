"""Which earlier replies a request shows. A recording and its replays read requests alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.model.dialects import properties
from arena.scenario.arguments import parse_arguments
from arena.scenario.recording import Conversation, Heard
from arena.wire.conversation import Call, Message, Request

_UNMISTAKABLE = 12
"""An id or a text of this length does not stand in another message by chance."""


@dataclass(frozen=True, slots=True)
class Served:
    request: int
    follows: int | None
    text: str
    calls: tuple[Call, ...]


def conversation_of(request: Request) -> Conversation:
    schema, system = request.response_schema, (m for m in request.messages if m.role == "system")
    return Conversation(
        request.model,
        tuple(tool.name for tool in request.tools),
        None if schema is None else tuple(properties(schema)),
        "\n".join(message.text for message in system),
    )


def shown(request: Request, served: Sequence[Served]) -> tuple[list[int], tuple[Heard, ...]]:
    """The labels of the replies that it holds, in order, and what it says after the last."""
    labels: list[int] = []
    heard: list[Heard] = []
    for message in (each for each in request.messages if each.role != "system"):
        last = labels[-1] if labels else None
        echoes = ((_echo(message, each), each.follows == last, n) for n, each in enumerate(served))
        strength, _, index = max(echoes, default=(0, False, 0))
        if not strength:
            heard.append(Heard(message.role, message.text))
        elif served[index].request != last:
            labels, heard = [*labels, served[index].request], []
    return labels, tuple(heard)


def _echo(message: Message, reply: Served) -> int:
    """How surely the message is that reply. Frameworks renumber calls, or turn them into text."""
    if message.role != "assistant":
        return 0
    own = [call.id for call in message.calls]
    ids = (call.id for call in reply.calls if len(call.id) >= _UNMISTAKABLE)
    if any(each in own or each in message.text for each in ids):
        return 3
    meant = [(call.name, parse_arguments(call.arguments)) for call in reply.calls]
    said, text = message.text.strip(), reply.text.strip()
    if message.calls:
        return 2 * any((c.name, parse_arguments(c.arguments)) in meant for c in message.calls)
    if text and said == text:
        return 2
    return int(len(text) >= _UNMISTAKABLE and text in said)
