"""Reads Protocol Buffers into the shape of their JSON form, given the fields that are wanted."""

import base64
import struct
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

VARINT, FIXED64, SIZED, FIXED32 = 0, 1, 2, 5

_SCALARS: dict[str, tuple[int, Callable[[Any], Any]]] = {
    "string": (SIZED, lambda data: data.decode(errors="replace")),
    "hex": (SIZED, bytes.hex),
    "bytes": (SIZED, lambda data: base64.b64encode(data).decode()),
    "bool": (VARINT, bool),
    "int": (VARINT, lambda number: number - (number >> 63 << 64)),
    "double": (FIXED64, lambda data: struct.unpack("<d", data)[0]),
}


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    kind: str
    """A scalar's, or the name of a message in the schema."""
    repeated: bool = False


Schema = Mapping[str, Mapping[int, Field]]


def decode(data: bytes, message: str, schema: Schema) -> dict[str, Any]:
    """Fields that the schema lacks are skipped. Raises ValueError for what is not well formed."""
    decoded: dict[str, Any] = {}
    for number, layout, raw in _fields(data):
        if (field := schema[message].get(number)) is None:
            continue
        wanted, convert = _SCALARS.get(field.kind, (SIZED, None))
        if layout != wanted:
            raise ValueError(f"{message}.{field.name} has the wire type {layout}, not {wanted}")
        value = convert(raw) if convert else decode(raw, field.kind, schema)
        if field.repeated:
            decoded.setdefault(field.name, []).append(value)
        else:
            decoded[field.name] = value
    return decoded


def _fields(data: bytes) -> Iterator[tuple[int, int, Any]]:
    place = 0
    while place < len(data):
        key, place = _varint(data, place)
        number, layout = divmod(key, 8)
        if layout == VARINT:
            value, place = _varint(data, place)
            yield number, layout, value
            continue
        if layout == SIZED:
            size, place = _varint(data, place)
        elif layout in (FIXED64, FIXED32):
            size = 8 if layout == FIXED64 else 4
        else:
            raise ValueError(f"unknown wire type {layout}")
        if place + size > len(data):
            raise ValueError("a field runs past the end of its message")
        yield number, layout, data[place : place + size]
        place += size


def _varint(data: bytes, place: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[place : place + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value % 2**64, place + index + 1
    raise ValueError("a number has no end")
