"""OpenAI Responses."""

from collections.abc import Mapping

from arena.wire.openai_rules import encode_error
from arena.wire.quirks import describe
from arena.wire.responses.decode import decode_reply
from arena.wire.responses.encode import TABLE, encode_reply, encode_stream
from arena.wire.responses.request import decode_request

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

PATH = "/responses"
QUIRKS: Mapping[str, str] = describe(TABLE)
