"""One codec for each model protocol, over one neutral conversation. Nothing here does I/O."""

from importlib import import_module

from arena.adapter.task import WIRES
from arena.wire.codec import Codec

CODECS: dict[str, Codec] = {wire: import_module(f"arena.wire.{wire}").CODEC for wire in WIRES}


def wire_at(path: str) -> str | None:
    return next((wire for wire, codec in CODECS.items() if codec.serves(path)), None)
