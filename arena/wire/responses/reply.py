"""Writes and reads a Responses reply, whole or streamed."""

import time
from collections.abc import Iterator

from arena.wire import openai, sse
from arena.wire.conversation import Call, Finish, Reply, Request, Usage
from arena.wire.payload import (
    Json,
    as_arguments,
    as_object,
    as_objects,
    as_text,
    fragments,
    joined,
    listed,
    load,
    of_type,
)
from arena.wire.responses.request import reasoning_of

LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
# For each type of part: the item's list that holds it, the key of its text, and its events' stem.
_PARTS = {
    "output_text": ("content", "text", "output_text"),
    "refusal": ("content", "refusal", "refusal"),
    "reasoning_text": ("content", "text", "reasoning_text"),
    "summary_text": ("summary", "text", "reasoning_summary_text"),
}
_DELTAS = {f"response.{stem}.delta": kind for kind, (_, _, stem) in _PARTS.items()}
_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}


def write_events(request: Request, reply: Reply) -> list[Json]:
    final = write_reply(request, reply)
    begun: Json = {**final, "status": "in_progress", "output": [], "incomplete_details": None}
    begun.pop("usage", None)
    events = [_event("created", response=begun), _event("in_progress", response=begun)]
    for index, item in enumerate(final["output"]):
        events += _item_events(item, index)
    return [*events, _event(final["status"], response=final)]


def write_reply(request: Request, reply: Reply) -> Json:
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
            {"type": "function", **openai.write_tool(tool), "strict": tool.strict}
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
        head = _item(f"msg_{reply.id}", "message")
        items.append({**head, "role": "assistant", "content": parts})
    for place, call in enumerate(reply.calls):
        head = _item(f"fc_{reply.id}_{place}", "function_call")
        items.append({**head, "call_id": call.id, "name": call.name, "arguments": call.arguments})
    if items and "status" in items[-1] and reply.finish in _INCOMPLETE:
        items[-1]["status"] = "incomplete"
    return items


def _item(item_id: str, kind: str) -> Json:
    return {"id": item_id, "type": kind, "status": "completed"}


def _event(kind: str, **fields: object) -> Json:
    return {"type": f"response.{kind}", **fields}


def _item_events(item: Json, index: int) -> Iterator[Json]:
    at = {"item_id": item["id"], "output_index": index}
    if item["type"] == "reasoning":
        begun = {"id": item["id"], "type": "reasoning", "summary": []}
        events = _part_events(item["summary"], "reasoning_summary_part", at)
    elif item["type"] == "message":
        begun = {**item, "status": "in_progress", "content": []}
        events = _part_events(item["content"], "content_part", at)
    else:
        begun = {**item, "status": "in_progress", "arguments": ""}
        events = _argument_events(item, at)
    yield _event("output_item.added", output_index=index, item=begun)
    yield from events
    yield _event("output_item.done", output_index=index, item=item)


def _part_events(parts: list[Json], name: str, item_at: Json) -> Iterator[Json]:
    for index, part in enumerate(parts):
        field, key, stem = _PARTS[part["type"]]
        at = {**item_at, f"{field}_index": index}
        extra: Json = {"logprobs": []} if "logprobs" in part else {}
        yield _event(f"{name}.added", **at, part={**part, key: ""})
        for piece in fragments(part[key]):
            yield _event(f"{stem}.delta", **at, **extra, delta=piece)
        yield _event(f"{stem}.done", **at, **extra, **{key: part[key]})
        yield _event(f"{name}.done", **at, part=part)


def _argument_events(item: Json, at: Json) -> Iterator[Json]:
    for piece in fragments(item["arguments"]):
        yield _event("function_call_arguments.delta", **at, delta=piece)
    yield _event(
        "function_call_arguments.done", **at, name=item["name"], arguments=item["arguments"]
    )


def decode_reply(body: bytes, streamed: bool) -> Reply:
    response = _assemble(sse.objects(sse.parse(body))) if streamed else as_object(load(body))
    if not isinstance(response.get("output"), list):
        raise ValueError("not a Responses reply: it has no 'output'")
    items = as_objects(response["output"])
    parts = listed(of_type(items, "message"), "content")
    calls = tuple(
        Call(as_text(x.get("call_id")), as_text(x.get("name")), as_arguments(x.get("arguments")))
        for x in of_type(items, "function_call")
    )
    return Reply(
        id=as_text(response.get("id")).removeprefix("resp_"),
        text=joined(of_type(parts, "output_text"), "text"),
        calls=calls,
        finish=_finish(response, bool(calls)),
        refusal=joined(of_type(parts, "refusal"), "refusal"),
        reasoning=next(map(reasoning_of, of_type(items, "reasoning")), None),
        usage=openai.read_usage(as_object(response.get("usage")), "input_tokens", "output_tokens"),
    )


def _assemble(events: list[Json]) -> Json:
    """The response that a stream ends with, or as much of one as its events have built."""
    response: Json = {}
    items: list[Json] = []
    for event in events:
        kind = as_text(event.get("type"))
        if isinstance(event.get("response"), dict):
            response = event["response"]
            if kind in LAST_EVENTS:
                return {**response, "output": response.get("output") or items}
        elif kind == "response.output_item.added":
            items.append(as_object(event.get("item")))
        elif items:
            _grow(_target(items, event), kind, event)
    return {**response, "status": "incomplete", "output": items} if response else {}


def _target(items: list[Json], event: Json) -> Json:
    index = event.get("output_index")
    return items[index] if type(index) is int and 0 <= index < len(items) else items[-1]


def _grow(item: Json, kind: str, event: Json) -> None:
    delta = as_text(event.get("delta"))
    if kind == "response.output_item.done":
        item.update(as_object(event.get("item")))
    elif kind == "response.function_call_arguments.delta":
        item["arguments"] = as_text(item.get("arguments")) + delta
    elif part_type := _DELTAS.get(kind):
        field, key, _ = _PARTS[part_type]
        parts = item[field] = as_objects(item.get(field))
        if not parts or parts[-1].get("type") != part_type:
            parts.append({"type": part_type})
        parts[-1][key] = as_text(parts[-1].get(key)) + delta


def _finish(response: Json, called: bool) -> Finish:
    if response.get("status") in ("completed", None):
        return "tool_calls" if called else "stop"
    reason = as_object(response.get("incomplete_details")).get("reason")
    return "content_filter" if reason == "content_filter" else "length"
