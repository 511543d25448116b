"""Writes a Responses reply, whole or streamed."""

import time
from collections.abc import Iterator

from arena.wire import quirks, sse
from arena.wire.conversation import Reply, Request, Usage
from arena.wire.payload import Json, as_object, dump, fragments
from arena.wire.quirks import FRAMING, Quirk

_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}

TABLE = {
    "ping": Quirk(
        "A `keepalive` event comes after the opening events.",
        events=lambda events: events.insert(2, {"type": "keepalive"}),
    ),
    **FRAMING,
}


def encode_reply(request: Request, reply: Reply) -> bytes:
    chosen = quirks.select(TABLE, reply.quirks, streamed=False)
    body = _response(request, reply)
    quirks.edit_whole(chosen, body)
    return dump(body)


def encode_stream(request: Request, reply: Reply) -> list[bytes]:
    chosen = quirks.select(TABLE, reply.quirks, streamed=True)
    final = _response(request, reply)
    begun: Json = {**final, "status": "in_progress", "output": [], "incomplete_details": None}
    begun.pop("usage", None)
    events = [_event("created", response=begun), _event("in_progress", response=begun)]
    for index, item in enumerate(final["output"]):
        events += _item_events(item, index)
    events.append(_event(final["status"], response=final))
    quirks.edit_events(chosen, events)
    frames = [
        sse.encode(dump({**event, "sequence_number": number}), event["type"])
        for number, event in enumerate(events)
    ]
    return quirks.edit_frames(chosen, frames)


def _response(request: Request, reply: Reply) -> Json:
    sent = request.parameters
    reason = _INCOMPLETE.get(reply.finish)
    body: Json = {
        "id": f"resp_{reply.id}",
        "object": "response",
        "created_at": int(time.time()),
        "status": "incomplete" if reason else "completed",
        "error": None,
        "incomplete_details": {"reason": reason} if reason else None,
        "instructions": next((m.text for m in request.messages if not m.carried), None),
        "model": request.model,
        "output": _output(reply),
        "parallel_tool_calls": request.parallel_calls,
        "previous_response_id": sent.get("previous_response_id"),
        "store": sent.get("store") is not False,
        "temperature": 1.0 if request.temperature is None else request.temperature,
        "top_p": sent.get("top_p", 1.0),
        "text": {"format": {"type": "text"}, **as_object(sent.get("text"))},
        "tool_choice": sent.get("tool_choice") or "auto",
        "tools": [
            {
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
                "strict": tool.strict,
            }
            for tool in request.tools
        ],
        "metadata": as_object(sent.get("metadata")),
    }
    if reply.usage:
        body["usage"] = _usage(reply.usage)
    return body


def _usage(usage: Usage) -> Json:
    return {
        "input_tokens": usage.prompt_tokens,
        "input_tokens_details": {"cached_tokens": usage.cached_tokens, "cache_write_tokens": 0},
        "output_tokens": usage.completion_tokens,
        "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
    }


def _output(reply: Reply) -> list[Json]:
    items: list[Json] = []
    if thought := reply.reasoning:
        items.append(
            {
                "id": thought.id or f"rs_{reply.id}",
                "type": "reasoning",
                "summary": [{"type": "summary_text", "text": thought.text}] if thought.text else [],
                "encrypted_content": thought.signature,
            }
        )
    parts: list[Json] = []
    if reply.text is not None:
        parts.append({"type": "output_text", "text": reply.text, "annotations": [], "logprobs": []})
    if reply.refusal is not None:
        parts.append({"type": "refusal", "refusal": reply.refusal})
    if parts:
        items.append(
            {
                "id": f"msg_{reply.id}",
                "type": "message",
                "status": "completed",
                "role": "assistant",
                "content": parts,
            }
        )
    items += [
        {
            "id": f"fc_{reply.id}_{place}",
            "type": "function_call",
            "status": "completed",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments,
        }
        for place, call in enumerate(reply.calls)
    ]
    if items and "status" in items[-1] and reply.finish in _INCOMPLETE:
        items[-1]["status"] = "incomplete"
    return items


def _event(kind: str, **fields: object) -> Json:
    return {"type": f"response.{kind}", **fields}


def _item_events(item: Json, index: int) -> Iterator[Json]:
    at = {"item_id": item["id"], "output_index": index}
    if item["type"] == "reasoning":
        begun = {"id": item["id"], "type": "reasoning", "summary": []}
        events = _summary_events(item, at)
    elif item["type"] == "message":
        begun = {**item, "status": "in_progress", "content": []}
        events = _content_events(item, at)
    else:
        begun = {**item, "status": "in_progress", "arguments": ""}
        events = _argument_events(item, at)
    yield _event("output_item.added", output_index=index, item=begun)
    yield from events
    yield _event("output_item.done", output_index=index, item=item)


def _summary_events(item: Json, item_at: Json) -> Iterator[Json]:
    for index, part in enumerate(item["summary"]):
        at = {**item_at, "summary_index": index}
        yield _event("reasoning_summary_part.added", **at, part={**part, "text": ""})
        for piece in fragments(part["text"]):
            yield _event("reasoning_summary_text.delta", **at, delta=piece)
        yield _event("reasoning_summary_text.done", **at, text=part["text"])
        yield _event("reasoning_summary_part.done", **at, part=part)


def _content_events(item: Json, item_at: Json) -> Iterator[Json]:
    for index, part in enumerate(item["content"]):
        at = {**item_at, "content_index": index}
        kind = part["type"]
        key = "refusal" if kind == "refusal" else "text"
        extra: Json = {} if kind == "refusal" else {"logprobs": []}
        yield _event("content_part.added", **at, part={**part, key: ""})
        for piece in fragments(part[key]):
            yield _event(f"{kind}.delta", **at, **extra, delta=piece)
        yield _event(f"{kind}.done", **at, **extra, **{key: part[key]})
        yield _event("content_part.done", **at, part=part)


def _argument_events(item: Json, at: Json) -> Iterator[Json]:
    for piece in fragments(item["arguments"]):
        yield _event("function_call_arguments.delta", **at, delta=piece)
    yield _event(
        "function_call_arguments.done", **at, name=item["name"], arguments=item["arguments"]
    )
