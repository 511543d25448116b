"""Takes the provider's key out of whatever the provider sends back."""

import re

MASK = b"***"
SHORTEST_SECRET = 8
"""A shorter key, such as `ollama`, is a placeholder. Masking it would garble ordinary words."""

_DELTA = re.compile(
    rb'("(?:content|text|delta|arguments|partial_json|thinking|reasoning|reasoning_content|refusal'
    rb'|input)"'
    rb'\s*:\s*")((?:[^"\\]|\\.)+)'
)


class Mask:
    def __init__(self, key: str) -> None:
        self.key = key.encode() if len(key) >= SHORTEST_SECRET else b""
        self._pattern = re.compile(b"".join(map(_spellings, self.key)))

    def apply(self, data: bytes) -> bytes:
        return self._pattern.sub(MASK, data) if self.key else data

    def text(self, text: str) -> str:
        return self.apply(text.encode(errors="replace")).decode()


class StreamMask:
    """Passes an event stream on line by line, since half a line may hold half a key."""

    def __init__(self, mask: Mask) -> None:
        self._mask, self._key = mask, mask.key
        self._held = bytearray()
        self._said = b""
        """The end of the text that a client has joined from the deltas so far."""

    def feed(self, data: bytes) -> bytes:
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        self._held += data[:end]
        ready = self.flush() if end else b""
        self._held += data[end:]
        return ready

    def flush(self) -> bytes:
        lines, self._held = self._mask.apply(bytes(self._held)), bytearray()
        return _DELTA.sub(lambda m: m[1] + self._continued(m[2]), lines) if self._key else lines

    def _continued(self, piece: bytes) -> bytes:
        """A key may also be spelt out over several events. No event waits for the next, so the
        key's opening, which is the provider's common prefix, passes and the rest is starred."""
        opening = min(SHORTEST_SECRET, len(self._key) // 2)
        text, masked = self._said + piece, bytearray(self._said + piece)
        start = -1
        while (start := text.find(self._key[:opening], start + 1)) >= 0:
            found = text[start : start + len(self._key)]
            if self._key.startswith(found):
                masked[start + opening : start + len(found)] = b"*" * (len(found) - opening)
        self._said = text[-len(self._key) :]
        return bytes(masked[-len(piece) :])


def _spellings(byte: int) -> bytes:
    """A character as itself, or escaped for JSON or a URL."""
    plain = re.escape(bytes([byte]))
    escaped = rb"|\\" + plain if byte in b'/"\\' else b""
    return rb"(?:%b%b|(?i:\\u00%02x|%%%02x))" % (plain, escaped, byte, byte)
