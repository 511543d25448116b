"""OpenAI Responses."""

from arena.wire import openai, sse
from arena.wire.codec import PLAIN_OUTPUT, Codec
from arena.wire.quirks import FRAMING, Quirk
from arena.wire.responses import reply, request

_PING = Quirk(
    "A `keepalive` event comes after the opening events.",
    events=lambda events: events.insert(2, {"type": "keepalive"}),
)

CODEC = Codec(
    provider=openai.PROVIDER,
    path="/v1/responses",
    quirks={"ping": _PING, **FRAMING},
    read_request=request.read_request,
    plain_request=lambda prompt, tool: (
        {"input": [{"role": "user", "content": prompt}], "max_output_tokens": PLAIN_OUTPUT},
        {"type": "function", **openai.write_tool(tool)},
    ),
    write_reply=reply.write_reply,
    write_events=reply.write_events,
    write_frames=lambda events: sse.typed_frames(
        [{**event, "sequence_number": number} for number, event in enumerate(events)]
    ),
    decode_reply=reply.decode_reply,
    last_events=reply.LAST_EVENTS,
    stores_replies=True,
)
