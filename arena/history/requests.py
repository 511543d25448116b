"""The recorded requests, read back as neutral conversations."""

import json

from arena.history.events import ModelReply, ModelRequest
from arena.history.record import History
from arena.wire import CODECS
from arena.wire.conversation import Message, Rejected, Request


def conversations(history: History) -> dict[int, Request]:
    """By request number. A request that cannot be read at all is left out."""
    decoded, stored = history.decoded, dict[str, tuple[Message, ...]]()
    requests = history.of(ModelRequest)
    for event in history.events if len(decoded) < len(requests) else ():
        if isinstance(event, ModelRequest) and event.number not in decoded:
            try:
                body = json.loads(event.body)
                codec = CODECS[event.wire]
                decoded[event.number] = codec.decode_request(body, stored, False, event.path)
            except (ValueError, RecursionError, Rejected):
                continue
        elif isinstance(event, ModelReply) and event.id and event.number in decoded:
            reasoning = (event.reasoning,) if event.reasoning else ()
            said = Message("assistant", event.text or "", event.calls, reasoning=reasoning)
            stored[event.id] = (*decoded[event.number].messages, said)
    return {each.number: decoded[each.number] for each in requests if each.number in decoded}


def text_of(request: Request) -> str:
    """All that a model could read in the conversation."""
    parts = []
    for message in request.messages:
        parts += [message.call_id, message.text]
        for call in message.calls:
            parts += [call.id, call.name, call.arguments]
    return "\n".join(parts)
