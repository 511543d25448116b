"""Gemini's generateContent."""

import re

from arena.wire import sse
from arena.wire.codec import Codec, Provider
from arena.wire.gemini import reply, request
from arena.wire.payload import dump, listed
from arena.wire.quirks import FRAMING

CODEC = Codec(
    provider=Provider(
        name="gemini",
        origin="https://generativelanguage.googleapis.com",
        base_path="",
        url_variable="GOOGLE_GEMINI_BASE_URL",
        key_variable="GEMINI_API_KEY",
        key_headers=lambda key: {"x-goog-api-key": key},
        write_error=reply.write_error,
        model="gemini-3.5-flash",
        reasoning_model="gemini-3.5-flash",
        fallback_model="gemini-3.5-flash-lite",
        own_paths="/v1beta/",
    ),
    path="/v1beta/models/{model}:generateContent",
    stream_path="/v1beta/models/{model}:streamGenerateContent?alt=sse",
    paths=re.compile(
        r"/v1(?:alpha|beta)?/models/(?P<model>[^/:]+):"
        r"(?:generateContent|(?P<stream>streamGenerateContent))"
    ),
    places={"temperature": "generationConfig"},
    # Google's own client takes any other line for an error, so its server can send none.
    quirks={name: FRAMING[name] for name in ("crlf", "split_character")},
    read_request=request.read_request,
    plain_request=lambda prompt, tool: (
        {"contents": [{"role": "user", "parts": [{"text": prompt}]}]},
        {"functionDeclarations": [{"name": tool.name, "parametersJsonSchema": tool.parameters}]},
    ),
    write_reply=reply.write_reply,
    write_events=reply.write_events,
    write_frames=lambda events: [sse.encode(dump(event)) for event in events],
    decode_reply=reply.decode_reply,
    has_finish=lambda event: (
        "promptFeedback" in event
        or any(each.get("finishReason") for each in listed([event], "candidates"))
    ),
)
