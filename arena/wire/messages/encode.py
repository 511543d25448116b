"""Writes a Messages reply, whole or streamed, and its errors."""

import json
from collections.abc import Iterator
from typing import Any

from arena.scenario.arguments import parse_arguments
from arena.wire import quirks, sse
from arena.wire.conversation import Call, Rejected, Reply, Request, Usage
from arena.wire.payload import Json, dump, fragments, load
from arena.wire.quirks import FRAMING

_STOP_REASONS = {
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

TABLE = {
    "ping": quirks.between(
        "A `ping` event stands between events.", sse.encode(dump({"type": "ping"}), "ping")
    ),
    **FRAMING,
}


def encode_error(error: Rejected) -> bytes:
    usual = "api_error" if error.status >= 500 else "invalid_request_error"
    inner = {"type": _ERROR_TYPES.get(error.status, usual), "message": error.message}
    return dump({"type": "error", "error": inner, "request_id": None})


def encode_reply(request: Request, reply: Reply) -> bytes:
    chosen = quirks.select(TABLE, reply.quirks, streamed=False)
    content = _prose(reply) + [_tool_use(call, _input(call)) for call in reply.calls]
    body = {**_envelope(request, reply), "content": content, **_stop(reply)}
    quirks.edit_whole(chosen, body)
    return dump(body)


def encode_stream(request: Request, reply: Reply) -> list[bytes]:
    chosen = quirks.select(TABLE, reply.quirks, streamed=True)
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
    events.append({"type": "message_stop"})
    quirks.edit_events(chosen, events)
    return quirks.edit_frames(chosen, [sse.encode(dump(event), event["type"]) for event in events])


def _is_whole(call: Call) -> bool:
    return parse_arguments(call.arguments) is not None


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


def _input(call: Call) -> Any:
    try:
        value = load(call.arguments)
        json.dumps(value, allow_nan=False)  # Python reads NaN and 1e999, which JSON cannot hold.
    except ValueError:
        raise ValueError(
            f"the arguments for {call.name!r} are not JSON, so Messages can only stream them"
        ) from None
    return value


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
