"""The tokens that a reply is billed for, which can be more than its usage states.

`ModelReply.usage` stays as stated, since that is what a framework is held to.
"""

import re
from dataclasses import dataclass

from arena.history.events import ModelReply, ModelRequest
from arena.wire import sse
from arena.wire.payload import Json, as_count, within

_LONG_LIVED = re.compile(r'"ttl"\s*:\s*"\d+h"')


@dataclass(frozen=True, slots=True)
class Billed:
    prompt: int = 0
    output: int = 0
    """With all reasoning."""
    cached: int = 0
    written: int = 0
    """To the cache. Like `cached`, a part of `prompt`."""
    written_long: int = 0
    """The part of `written` that is kept for an hour or more."""

    @property
    def tokens(self) -> int:
        return self.prompt + self.output


def billed(asked: ModelRequest, reply: ModelReply) -> Billed | None:
    """None if the reply does not say."""
    usage = reply.usage
    if usage is None or not usage.prompt_tokens:
        return None
    parts = sse.reply_objects(reply.body, reply.streamed)
    # A stream may state several, each a running total.
    stated = within([*parts, *within(parts, "response"), *within(parts, "message")], "usage")
    output = usage.completion_tokens
    if usage.reasoning_tokens > output:  # Then it cannot be a part of it.
        output += usage.reasoning_tokens
    # xAI and Gemini leave reasoning out of `completion_tokens`, and only the total shows it.
    output = max(output, _most(stated, "total_tokens") - usage.prompt_tokens)
    written = max(
        _most(stated, "cache_creation_input_tokens"),
        _most(stated, "cacheWriteInputTokens"),
        _most(within(stated, "prompt_tokens_details"), "cache_write_tokens"),
        _most(within(stated, "input_tokens_details"), "cache_write_tokens"),
    )
    if lifetimes := within(stated, "cache_creation"):
        long = _most(lifetimes, "ephemeral_1h_input_tokens")
    else:
        long = written if asks_for_long_cache(asked) else 0
    return Billed(usage.prompt_tokens, output, usage.cached_tokens, written, min(long, written))


def asks_for_long_cache(asked: ModelRequest) -> bool:
    return bool(_LONG_LIVED.search(asked.body))


def _most(sources: list[Json], key: str) -> int:
    return max((as_count(source.get(key)) for source in sources), default=0)
