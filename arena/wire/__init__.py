"""One codec for each model protocol, over one neutral conversation. Nothing here does I/O."""

from arena.wire import chat, messages, responses
from arena.wire.conversation import Codec

CODECS: dict[str, Codec] = {"chat": chat, "responses": responses, "messages": messages}

STREAM_ONLY: dict[str, frozenset[str]] = {
    wire: frozenset(name for name, quirk in table.items() if quirk.whole is None)
    for wire, table in (
        ("chat", chat.TABLE),
        ("responses", responses.TABLE),
        ("messages", messages.TABLE),
    )
}
"""For each wire, the quirks that `encode_reply` refuses because they need a stream."""
