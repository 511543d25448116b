"""Writes and reads a Messages reply, whole or streamed, and writes its errors."""

from collections.abc import Iterator
from typing import Any

from arena.wire import sse
from arena.wire.conversation import Call, Finish, Rejected, Reply, Request, Usage
from arena.wire.messages.request import reasoning_of
from arena.wire.payload import (
    Json,
    as_arguments,
    as_count,
    as_object,
    as_objects,
    as_text,
    fragments,
    joined,
    load,
    of_type,
    parsed_arguments,
)

_STOP_REASONS: dict[Finish, str] = {
    "stop": "end_turn",
    "tool_calls": "tool_use",
    "length": "max_tokens",
    "content_filter": "refusal",
}
_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}
_FINISHES: dict[str, Finish] = {
    **{reason: finish for finish, reason in _STOP_REASONS.items()},
    "": "length",
    "model_context_window_exceeded": "length",
}
_GROWING = ("text", "thinking", "signature", "partial_json")


def write_error(error: Rejected) -> Json:
    usual = "api_error" if error.status >= 500 else "invalid_request_error"
    inner = {"type": _ERROR_TYPES.get(error.status, usual), "message": error.message}
    return {"type": "error", "error": inner, "request_id": None}


def write_reply(request: Request, reply: Reply) -> Json:
    content = _prose(reply) + [_tool_use(call, parsed_arguments(call)) for call in reply.calls]
    return {**_envelope(request, reply), "content": content, **_stop(reply)}


def write_events(request: Request, reply: Reply) -> list[Json]:
    begun = _envelope(request, reply)
    usage = begun["usage"]
    begun["usage"] = {key: value for key, value in usage.items() if "output" not in key}
    begun["usage"]["output_tokens"] = min(1, usage["output_tokens"])
    events: list[Json] = [{"type": "message_start", "message": begun}]
    for index, (block, deltas) in enumerate(_streamed_blocks(reply)):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": x} for x in deltas]
        events.append({"type": "content_block_stop", "index": index})
    if reply.finish == "length" and reply.calls and not _is_whole(reply.calls[-1]):
        events.pop()  # As in Anthropic's recorded streams, a call cut at the limit is never closed.
    # These counts are totals, input included: they replace those of `message_start`.
    events.append({"type": "message_delta", "delta": _stop(reply), "usage": usage})
    return [*events, {"type": "message_stop"}]


def _is_whole(call: Call) -> bool:
    try:
        return not call.arguments.strip() or isinstance(load(call.arguments), dict)
    except ValueError:
        return False


def _envelope(request: Request, reply: Reply) -> Json:
    return {
        "id": f"msg_{reply.id}",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": [],
        "stop_reason": None,
        "stop_sequence": None,
        "usage": _usage(reply.usage or Usage()),
    }


def _stop(reply: Reply) -> Json:
    if reply.refusal is None:
        return {"stop_reason": _STOP_REASONS[reply.finish], "stop_sequence": None}
    details = {"type": "refusal", "category": None, "explanation": reply.refusal}
    return {"stop_reason": "refusal", "stop_sequence": None, "stop_details": details}


def _usage(usage: Usage) -> Json:
    counts: Json = {
        "input_tokens": usage.prompt_tokens - usage.cached_tokens,
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": usage.cached_tokens,
        "output_tokens": usage.completion_tokens,
    }
    if usage.reasoning_tokens:
        counts["output_tokens_details"] = {"thinking_tokens": usage.reasoning_tokens}
    return counts


def _prose(reply: Reply) -> list[Json]:
    blocks: list[Json] = []
    if thought := reply.reasoning:
        blocks.append(
            {"type": "thinking", "thinking": thought.text, "signature": thought.signature}
        )
    # An empty text block would be refused when the client sent it back.
    if reply.text:
        blocks.append({"type": "text", "text": reply.text})
    return blocks


def _tool_use(call: Call, arguments: Any) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}


def _streamed_blocks(reply: Reply) -> Iterator[tuple[Json, list[Json]]]:
    for block in _prose(reply):
        kind = block["type"]
        deltas = [{"type": f"{kind}_delta", kind: piece} for piece in fragments(block[kind])]
        if kind == "thinking":
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        yield {**dict.fromkeys(block, ""), "type": kind}, deltas
    for call in reply.calls:
        pieces = ["", *fragments(call.arguments)]
        yield _tool_use(call, {}), [{"type": "input_json_delta", "partial_json": x} for x in pieces]


def decode_reply(body: bytes, streamed: bool) -> Reply:
    message = _assemble(sse.objects(sse.parse(body))) if streamed else as_object(load(body))
    if not isinstance(message.get("content"), list):
        raise ValueError("not a Messages reply: it has no 'content'")
    blocks = as_objects(message["content"])
    return Reply(
        id=as_text(message.get("id")).removeprefix("msg_"),
        text=joined(of_type(blocks, "text"), "text"),
        calls=tuple(map(_read_call, of_type(blocks, "tool_use"))),
        finish=_FINISHES.get(as_text(message.get("stop_reason")), "stop"),
        refusal=as_text(as_object(message.get("stop_details")).get("explanation")) or None,
        reasoning=next(map(reasoning_of, of_type(blocks, "thinking", "redacted_thinking")), None),
        usage=_read_usage(as_object(message.get("usage"))),
    )


def _read_call(block: Json) -> Call:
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


def _read_usage(usage: Json) -> Usage | None:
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
