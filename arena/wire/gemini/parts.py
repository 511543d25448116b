"""What Gemini's requests and replies share: the parts of a turn, and their signatures."""

import base64
import re
from typing import Any

from arena.wire.conversation import Call, Reasoning
from arena.wire.payload import Json, as_arguments, as_object, as_text, joined

UNREASONED = "arena:unreasoned"
"""Signs the calls of a step that has no reasoning, since Gemini signs every step's."""
_OURS = b"arena:"
_SNAKE = re.compile(r"_([a-z])")


def camel(value: Any) -> Json:
    """The object's own keys, which Google's servers take in either spelling."""
    return {_SNAKE.sub(lambda m: m[1].upper(), key): v for key, v in as_object(value).items()}


def write_signature(signature: str) -> str:
    """A client decodes it as base64, and writes it anew."""
    text = signature if signature == UNREASONED else _OURS.decode() + signature
    return base64.b64encode(text.encode(errors="surrogatepass")).decode()


def reasoning_of(parts: list[Json]) -> Reasoning | None:
    text = joined([part for part in parts if part.get("thought") is True], "text") or ""
    written = next(filter(None, (as_text(part.get("thoughtSignature")) for part in parts)), "")
    signature = _read_signature(written)
    return Reasoning(text, signature) if text or signature else None


def spoken(parts: list[Json]) -> list[str]:
    said = (part.get("text") for part in parts if part.get("thought") is not True)
    return [text for text in said if isinstance(text, str) and text]


def call_of(part: Json) -> Call:
    call = as_object(part.get("functionCall"))
    arguments = as_arguments(call.get("args") or {})
    return Call(as_text(call.get("id")), as_text(call.get("name")), arguments)


def _read_signature(written: str) -> str:
    """A real one stays base64, in the one of its two alphabets that Gemini writes."""
    usual = written.replace("-", "+").replace("_", "/")
    try:
        data = base64.b64decode(usual + "==")
        if data.startswith(_OURS):
            ours = data.removeprefix(_OURS).decode(errors="surrogatepass")
            return "" if data == UNREASONED.encode() else ours
    except ValueError:
        return written
    return usual
