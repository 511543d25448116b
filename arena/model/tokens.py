"""Token counts for the scripted model, which has no provider to count for it."""

import hashlib
import importlib
import os
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

ENCODING = "o200k_base"
ESTIMATED = "estimated as bytes/4"
# The name under which tiktoken keeps the vocabulary, and the digest that it demands of it.
CACHED_AS = "fb374d419588a4632f3f557e76b4b70aebbca790"
_DIGEST = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"


def count_tokens(data: bytes) -> int:
    encoding, _ = _tokenizer()
    if encoding is None:
        return (len(data) + 3) // 4
    return len(encoding.encode_ordinary(data.decode(errors="replace")))


def method() -> str:
    """How tokens are counted, to follow the words "Tokens are"."""
    return _tokenizer()[1]


@cache
def _tokenizer() -> tuple[Any, str]:
    try:
        tiktoken = importlib.import_module("tiktoken")
    except ImportError:
        return None, ESTIMATED
    if not _vocabulary_at_hand():
        return None, f"{ESTIMATED}, as tiktoken's cache lacks the vocabulary {ENCODING}"
    return tiktoken.get_encoding(ENCODING), f"counted by tiktoken ({ENCODING})"


def _vocabulary_at_hand() -> bool:
    """tiktoken would download one that is missing or damaged."""
    usual = os.environ.get("DATA_GYM_CACHE_DIR", Path(tempfile.gettempdir(), "data-gym-cache"))
    folder = os.environ.get("TIKTOKEN_CACHE_DIR", usual)
    if folder == "":  # This switches its cache off.
        return False
    try:
        return hashlib.sha256(Path(folder, CACHED_AS).read_bytes()).hexdigest() == _DIGEST
    except OSError:
        return False
