"""Reads a Responses reply."""

from arena.wire import sse
from arena.wire.conversation import Call, Finish, Reply, Usage
from arena.wire.payload import Json, as_arguments, as_count, as_object, as_objects, as_text, load
from arena.wire.responses.items import reasoning_of

_ENDS = ("response.completed", "response.incomplete", "response.failed")
# For each kind of delta: the item's list that it grows, and the type and key of the part.
_DELTAS = {
    "response.output_text.delta": ("content", "output_text", "text"),
    "response.refusal.delta": ("content", "refusal", "refusal"),
    "response.reasoning_text.delta": ("content", "reasoning_text", "text"),
    "response.reasoning_summary_text.delta": ("summary", "summary_text", "text"),
}


def decode_reply(body: bytes, streamed: bool) -> Reply:
    response = _assemble(sse.objects(sse.parse(body))) if streamed else as_object(load(body))
    if not isinstance(response.get("output"), list):
        raise ValueError("not a Responses reply: it has no 'output'")
    items = as_objects(response["output"])
    parts = [part for item in _of(items, "message") for part in as_objects(item.get("content"))]
    calls = tuple(
        Call(as_text(x.get("call_id")), as_text(x.get("name")), as_arguments(x.get("arguments")))
        for x in _of(items, "function_call")
    )
    return Reply(
        id=as_text(response.get("id")).removeprefix("resp_"),
        text="".join(as_text(part.get("text")) for part in _of(parts, "output_text")) or None,
        calls=calls,
        finish=_finish(response, bool(calls)),
        refusal="".join(as_text(part.get("refusal")) for part in _of(parts, "refusal")) or None,
        reasoning=next(map(reasoning_of, _of(items, "reasoning")), None),
        usage=_usage(as_object(response.get("usage"))),
    )


def _of(items: list[Json], kind: str) -> list[Json]:
    return [item for item in items if item.get("type") == kind]


def _assemble(events: list[Json]) -> Json:
    """The response that a stream ends with, or as much of one as its events have built."""
    response: Json = {}
    items: list[Json] = []
    for event in events:
        kind = as_text(event.get("type"))
        if isinstance(event.get("response"), dict):
            response = event["response"]
            if kind in _ENDS:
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
    elif kind in _DELTAS:
        field, part_type, key = _DELTAS[kind]
        parts = item[field] = as_objects(item.get(field))
        if not parts or parts[-1].get("type") != part_type:
            parts.append({"type": part_type})
        parts[-1][key] = as_text(parts[-1].get(key)) + delta


def _finish(response: Json, called: bool) -> Finish:
    if response.get("status") in ("completed", None):
        return "tool_calls" if called else "stop"
    reason = as_object(response.get("incomplete_details")).get("reason")
    return "content_filter" if reason == "content_filter" else "length"


def _usage(usage: Json) -> Usage | None:
    if not usage:
        return None
    return Usage(
        as_count(usage.get("input_tokens")),
        as_count(usage.get("output_tokens")),
        as_count(as_object(usage.get("input_tokens_details")).get("cached_tokens")),
        as_count(as_object(usage.get("output_tokens_details")).get("reasoning_tokens")),
    )
