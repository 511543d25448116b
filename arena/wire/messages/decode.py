"""Reads a Messages reply."""

from arena.wire import sse
from arena.wire.conversation import Call, Finish, Reply, Usage
from arena.wire.messages.turns import reasoning_of
from arena.wire.payload import Json, as_arguments, as_count, as_object, as_objects, as_text, load

_FINISHES: dict[str, Finish] = {
    "": "length",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}
_GROWING = ("text", "thinking", "signature", "partial_json")


def decode_reply(body: bytes, streamed: bool) -> Reply:
    message = _assemble(sse.objects(sse.parse(body))) if streamed else as_object(load(body))
    if not isinstance(message.get("content"), list):
        raise ValueError("not a Messages reply: it has no 'content'")
    blocks = as_objects(message["content"])
    return Reply(
        id=as_text(message.get("id")).removeprefix("msg_"),
        text="".join(as_text(block.get("text")) for block in _of(blocks, "text")) or None,
        calls=tuple(map(_call, _of(blocks, "tool_use"))),
        finish=_FINISHES.get(as_text(message.get("stop_reason")), "stop"),
        refusal=as_text(as_object(message.get("stop_details")).get("explanation")) or None,
        reasoning=next(map(reasoning_of, _of(blocks, "thinking", "redacted_thinking")), None),
        usage=_usage(as_object(message.get("usage"))),
    )


def _of(blocks: list[Json], *kinds: str) -> list[Json]:
    return [block for block in blocks if block.get("type") in kinds]


def _call(block: Json) -> Call:
    # Until its block is closed, a call's `input` is only a placeholder.
    given = "" if block.get("open") else as_arguments(block.get("input"))
    arguments = as_text(block.get("partial_json")) or given
    return Call(as_text(block.get("id")), as_text(block.get("name")), arguments)


def _assemble(events: list[Json]) -> Json:
    message: Json = {}
    usage: Json = {}
    blocks: dict[int, Json] = {}
    for event in events:
        kind, index = event.get("type"), as_count(event.get("index"))
        delta = as_object(event.get("delta"))
        if kind == "message_start":
            message = as_object(event.get("message"))
            usage = as_object(message.get("usage"))
        elif kind == "content_block_start":
            blocks[index] = {**as_object(event.get("content_block")), "open": True}
        elif kind == "content_block_stop" and index in blocks:
            blocks[index]["open"] = False
        elif kind == "content_block_delta" and index in blocks:
            for key in delta.keys() & _GROWING:
                blocks[index][key] = as_text(blocks[index].get(key)) + as_text(delta[key])
        elif kind == "message_delta" and message:
            message.update(delta)
            usage.update({key: n for key, n in as_object(event.get("usage")).items() if n})
    return {**message, "content": list(blocks.values()), "usage": usage} if message else {}


def _usage(usage: Json) -> Usage | None:
    if not usage:
        return None
    # On this wire `input_tokens` leaves out what was read from the cache or written to it.
    cached = as_count(usage.get("cache_read_input_tokens"))
    written = as_count(usage.get("cache_creation_input_tokens"))
    return Usage(
        as_count(usage.get("input_tokens")) + cached + written,
        as_count(usage.get("output_tokens")),
        cached,
        as_count(as_object(usage.get("output_tokens_details")).get("thinking_tokens")),
    )
