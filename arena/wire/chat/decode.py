"""Reads a Chat Completions reply."""

from typing import Any

from arena.wire import sse
from arena.wire.conversation import Call, Finish, Reasoning, Reply, Usage
from arena.wire.payload import Json, as_arguments, as_count, as_object, as_objects, as_text, load

_FINISHES: dict[str, Finish] = {
    "stop": "stop",
    "tool_calls": "tool_calls",
    "function_call": "tool_calls",
    "length": "length",
    "content_filter": "content_filter",
}


def decode_reply(body: bytes, streamed: bool) -> Reply:
    if streamed:
        events = sse.parse(body)
        chunks = sse.objects(events)
        ended = any(event.data.strip() == "[DONE]" for event in events)
    else:
        chunks, ended = [as_object(load(body))], True
    if not any(isinstance(chunk.get("choices"), list) for chunk in chunks):
        raise ValueError("not a Chat Completions reply: it has no 'choices'")
    choices = [
        choice
        for chunk in chunks
        for choice in as_objects(chunk.get("choices"))
        if not choice.get("index")
    ]
    parts = [as_object(choice.get("delta" if streamed else "message")) for choice in choices]
    pieces = [piece for part in parts for piece in as_objects(part.get("tool_calls"))]
    calls = _join_calls(pieces) if streamed else tuple(map(_call, pieces))
    reason = _last(choices, "finish_reason")
    unstated: Finish = "length" if not (ended or reason) else "tool_calls" if calls else "stop"
    thought = _joined(parts, "reasoning_content") or _joined(parts, "reasoning")
    return Reply(
        id=as_text(_last(chunks, "id")).removeprefix("chatcmpl-"),
        text=_joined(parts, "content"),
        calls=calls,
        finish=_FINISHES.get(as_text(reason), unstated),
        refusal=_joined(parts, "refusal"),
        reasoning=Reasoning(thought, "") if thought else None,
        # Usage in several chunks is a running total, so the last one stands for all.
        usage=_usage(as_object(_last(chunks, "usage"))),
    )


def _last(sources: list[Json], key: str) -> Any:
    return next((source[key] for source in reversed(sources) if source.get(key)), None)


def _joined(parts: list[Json], key: str) -> str | None:
    return "".join(as_text(part.get(key)) for part in parts) or None


def _call(piece: Json) -> Call:
    function = as_object(piece.get("function"))
    arguments = as_arguments(function.get("arguments"))
    return Call(as_text(piece.get("id")), as_text(function.get("name")), arguments)


def _join_calls(pieces: list[Json]) -> tuple[Call, ...]:
    runs: list[list[Call]] = []
    open_at: dict[int, list[Call]] = {}
    for piece in pieces:
        index, part = as_count(piece.get("index")), _call(piece)
        run = open_at.get(index)
        if run is None or _starts_another(run[0], part):
            run = open_at[index] = []
            runs.append(run)
        run.append(part)
    return tuple(
        Call(
            next((part.id for part in run if part.id), ""),
            next((part.name for part in run if part.name), ""),
            "".join(part.arguments for part in run),
        )
        for run in runs
    )


def _starts_another(head: Call, part: Call) -> bool:
    """Some servers give every call one index, or none, so a new id or name must tell them apart."""
    if part.id and head.id and part.id != head.id:
        return bool(part.name)
    return bool(part.name and head.name and part.name != head.name)


def _usage(usage: Json) -> Usage | None:
    if not usage:
        return None
    return Usage(
        as_count(usage.get("prompt_tokens")),
        as_count(usage.get("completion_tokens")),
        as_count(as_object(usage.get("prompt_tokens_details")).get("cached_tokens")),
        as_count(as_object(usage.get("completion_tokens_details")).get("reasoning_tokens")),
    )
