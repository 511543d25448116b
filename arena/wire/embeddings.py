"""Deterministic embeddings: a hashed bag of words, so that texts which share words are near."""

import base64
import hashlib
import math
import re
import struct
from collections import Counter
from typing import Any

from arena.wire.payload import dump
from arena.wire.reader import Reader

PATH = "/embeddings"
DIMENSIONS = 1536
LARGE_DIMENSIONS = 3072
MAX_DIMENSIONS = 8192
MAX_INPUTS = 2048

_WORD = re.compile(r"\w+")
# With several slots to a word, one collision cannot make two words the same.
_SLOTS = struct.Struct("<4I")


def embed(body: Any) -> bytes:
    """The reply to an embeddings request. Raises `Rejected` where the provider would."""
    read = Reader(strict=True)
    body = read.body(body)
    model = read.model(body)
    bags = _bags(read, body)
    size = read.optional(body, "dimensions", int)
    read.number(body, "dimensions", 1, MAX_DIMENSIONS)
    size = size or (LARGE_DIMENSIONS if model.endswith("3-large") else DIMENSIONS)
    encoding = read.optional(body, "encoding_format", str)
    if encoding not in (None, "float", "base64"):
        read.invalid("encoding_format", "expected 'float' or 'base64'")
    layout = struct.Struct(f"<{size}f")
    data = []
    for index, words in enumerate(bags):
        packed = layout.pack(*_vector(words, size))
        value = base64.b64encode(packed).decode() if encoding == "base64" else layout.unpack(packed)
        data.append({"object": "embedding", "index": index, "embedding": value})
    tokens = sum(map(len, bags))
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return dump({"object": "list", "data": data, "model": model, "usage": usage})


def _is_tokens(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(type(token) is int for token in value)


def _bags(read: Reader, body: dict[str, Any]) -> list[list[str]]:
    given = body.get("input")
    if given is None:
        read.missing("input")
    inputs: list[Any] = given if isinstance(given, list) and not _is_tokens(given) else [given]
    if not 1 <= len(inputs) <= MAX_INPUTS:
        read.invalid("input", f"expected from 1 to {MAX_INPUTS} inputs")
    bags = []
    for item in inputs:
        if isinstance(item, str):
            bags.append(_WORD.findall(item.casefold()) or [item])
        elif _is_tokens(item):
            bags.append([f"#{token}" for token in item])
        else:
            read.mistyped("input", "a string, an array of tokens, or an array of either", item)
    return bags


def _vector(words: list[str], size: int) -> list[float]:
    vector = [0.0] * size
    for word, count in Counter(words).items():
        digest = hashlib.blake2b(word.encode("utf-8", "surrogatepass"), digest_size=_SLOTS.size)
        weight = math.sqrt(count)
        for slot in _SLOTS.unpack(digest.digest()):
            vector[(slot >> 1) % size] += weight if slot & 1 else -weight
    length = math.hypot(*vector)
    # In very few dimensions the words can cancel out.
    return [value / length for value in vector] if length else [1.0, *vector[1:]]
