"""OpenAI Chat Completions."""

from collections.abc import Mapping

from arena.wire.chat.decode import decode_reply
from arena.wire.chat.encode import encode_reply, encode_stream
from arena.wire.chat.quirks import TABLE
from arena.wire.chat.request import decode_request
from arena.wire.openai_rules import encode_error
from arena.wire.quirks import describe

__all__ = [
    "PATH",
    "QUIRKS",
    "TABLE",
    "decode_reply",
    "decode_request",
    "encode_error",
    "encode_reply",
    "encode_stream",
]

PATH = "/chat/completions"
QUIRKS: Mapping[str, str] = describe(TABLE)
