"""Anthropic Messages."""

from collections.abc import Mapping

from arena.wire.messages.decode import decode_reply
from arena.wire.messages.encode import TABLE, encode_error, encode_reply, encode_stream
from arena.wire.messages.request import decode_request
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

PATH = "/messages"
QUIRKS: Mapping[str, str] = describe(TABLE)
