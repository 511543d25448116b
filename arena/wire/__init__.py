"""One codec for each model protocol, over one neutral conversation. Nothing here does I/O."""

from arena.wire import chat, messages, responses
from arena.wire.conversation import Codec

CODECS: dict[str, Codec] = {"chat": chat, "responses": responses, "messages": messages}
