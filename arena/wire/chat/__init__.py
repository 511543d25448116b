"""OpenAI Chat Completions."""

from arena.wire import openai, sse
from arena.wire.chat import quirks, reply, request
from arena.wire.codec import Codec
from arena.wire.payload import dump

CODEC = Codec(
    provider=openai.PROVIDER,
    path="/v1/chat/completions",
    quirks=quirks.QUIRKS,
    read_request=request.read_request,
    # With no limit on the reply: some server refuses each of the two names for one.
    plain_request=lambda prompt, tool: (
        {"messages": [{"role": "user", "content": prompt}]},
        {"type": "function", "function": openai.write_tool(tool)},
    ),
    write_reply=reply.write_reply,
    write_events=reply.write_events,
    write_frames=lambda chunks: [sse.encode(data) for data in (*map(dump, chunks), b"[DONE]")],
    decode_reply=reply.decode_reply,
    # Some servers send no [DONE], so a finish reason will do.
    has_finish=lambda chunk: bool(quirks.finished([chunk])),
)
