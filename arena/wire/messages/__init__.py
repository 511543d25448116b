"""Anthropic Messages."""

from arena.wire import sse
from arena.wire.codec import PLAIN_OUTPUT, Codec, Provider
from arena.wire.messages import reply, request
from arena.wire.quirks import FRAMING, between

_PING = between("A `ping` event stands between events.", sse.encode(b'{"type":"ping"}', "ping"))

CODEC = Codec(
    provider=Provider(
        name="anthropic",
        origin="https://api.anthropic.com",
        base_path="",
        url_variable="ANTHROPIC_BASE_URL",
        key_variable="ANTHROPIC_API_KEY",
        key_headers=lambda key: {"x-api-key": key},
        write_error=reply.write_error,
        model="claude-sonnet-4-6",
        reasoning_model="claude-sonnet-4-6",
        fallback_model="claude-haiku-4-5",
        headers={"anthropic-version": "2023-06-01"},
    ),
    path="/v1/messages",
    quirks={"ping": _PING, **FRAMING},
    read_request=request.read_request,
    plain_request=lambda prompt, tool: (
        {"messages": [{"role": "user", "content": prompt}], "max_tokens": PLAIN_OUTPUT},
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters},
    ),
    write_reply=reply.write_reply,
    write_events=reply.write_events,
    write_frames=sse.typed_frames,
    decode_reply=reply.decode_reply,
    last_events=("message_stop",),
)
