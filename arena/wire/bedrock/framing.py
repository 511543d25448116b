"""AWS's binary event stream. Inside Arena it is server-sent events, each with its name as `type`.

So a history stays readable, and masks, cuts and bills treat all wires alike.
"""

import struct
import zlib

from arena.wire import sse
from arena.wire.payload import Json, as_object, dump, load

CONTENT_TYPE = "application/vnd.amazon.eventstream"
_PRELUDE, _CHECKSUM = struct.Struct(">II"), struct.Struct(">I")
_OVERHEAD, _LARGEST = 16, 24 * 2**20
_BYTES, _TEXT = 6, 7
_SIZES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
"""Of a header's value, by its type. The other two state their own."""


def pack(events: bytes) -> bytes:
    return b"".join(map(_frame, sse.objects(sse.parse(events))))


def _frame(event: Json) -> bytes:
    payload = dict(event)
    names = {":message-type": "event", ":event-type": payload.pop("type")}
    if names[":event-type"] == "error":
        names = {":message-type": "exception", ":exception-type": payload.pop("exception")}
    headers = b""
    for name, text in (names | {":content-type": "application/json"}).items():
        value = text.encode()
        headers += struct.pack(f">B{len(name)}sBH", len(name), name.encode(), _TEXT, len(value))
        headers += value
    content = headers + dump(payload)
    return _checked(_checked(_PRELUDE.pack(len(content) + _OVERHEAD, len(headers))) + content)


def _checked(data: bytes) -> bytes:
    return data + _CHECKSUM.pack(zlib.crc32(data))


class Unpacker:
    """Call it with each piece as it arrives. It raises ValueError on a damaged frame."""

    def __init__(self) -> None:
        self._held = bytearray()

    def __call__(self, data: bytes) -> bytes:
        self._held += data
        events = []
        while len(self._held) >= _OVERHEAD:
            size, header_size = _PRELUDE.unpack_from(self._held)
            sound = _checked(bytes(self._held[:8])) == self._held[:12]
            if not sound or not header_size + _OVERHEAD <= size <= _LARGEST:
                raise ValueError("a frame of the event stream has a damaged length")
            if len(frame := bytes(self._held[:size])) < size:
                break
            del self._held[:size]
            if _checked(frame[:-4]) != frame:
                raise ValueError("a frame of the event stream has a wrong checksum")
            events.append(_event(_headers(frame[12:][:header_size]), frame[12 + header_size : -4]))
        return b"".join(sse.typed_frames(events))


def _headers(data: bytes) -> dict[str, str]:
    found = {}
    while data:
        try:
            name, kind = struct.unpack_from(f">x{data[0]}sB", data)
            data = data[len(name) + 2 :]
            start = 2 if kind in (_BYTES, _TEXT) else 0
            end = start + (int.from_bytes(data[:2]) if start else _SIZES[kind])
        except (struct.error, KeyError):
            raise ValueError("a frame of the event stream has a damaged header") from None
        found[name.decode(errors="replace")] = data[start:end].decode(errors="replace")
        data = data[end:]
    return found


def _event(headers: dict[str, str], payload: bytes) -> Json:
    members = as_object(load(payload or b"{}"))
    if headers.get(":message-type") == "event":
        return members | {"type": " ".join(headers.get(":event-type", "").split())}
    name = headers.get(":exception-type") or headers.get(":error-code", "")
    said = {"message": headers.get(":error-message", "")}
    return said | members | {"type": "error", "exception": name}
