"""Writes and reads a Chat Completions reply, whole or streamed."""

import time
from itertools import chain, zip_longest
from typing import Any, get_args

from arena.wire import openai, sse
from arena.wire.conversation import Call, Finish, Reasoning, Reply, Request, Usage
from arena.wire.payload import (
    Json,
    as_arguments,
    as_count,
    as_object,
    as_text,
    fragments,
    joined,
    listed,
    load,
)

_FINISHES: dict[str, Finish] = {"function_call": "tool_calls", **{x: x for x in get_args(Finish)}}


def write_reply(request: Request, reply: Reply) -> Json:
    message: Json = {"role": "assistant", "content": reply.text, "refusal": reply.refusal}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning.text
    if reply.calls:
        message["tool_calls"] = [_call(call, call.arguments) for call in reply.calls]
    body = _envelope(request, reply, "chat.completion")
    body["choices"] = [_choice("message", message, reply.finish)]
    if reply.usage:
        body["usage"] = _usage(reply.usage)
    return body


def write_events(request: Request, reply: Reply) -> list[Json]:
    envelope = _envelope(request, reply, "chat.completion.chunk")
    if request.stream_usage:
        envelope["usage"] = None
    chunks = [{**envelope, "choices": [_choice("delta", delta)]} for delta in _deltas(reply)]
    chunks.append({**envelope, "choices": [_choice("delta", {}, reply.finish)]})
    if reply.usage and not _place_usage(chunks, reply.usage, reply.quirks) and request.stream_usage:
        chunks.append({**envelope, "choices": [], "usage": _usage(reply.usage)})
    return chunks


def _envelope(request: Request, reply: Reply, kind: str) -> Json:
    return {
        "id": f"chatcmpl-{reply.id}",
        "object": kind,
        "created": int(time.time()),
        "model": request.model,
        "system_fingerprint": "fp_arena",
    }


def _choice(key: str, content: Json, finish: str | None = None) -> Json:
    return {"index": 0, key: content, "logprobs": None, "finish_reason": finish}


def _call(call: Call, arguments: str) -> Json:
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}


def _usage(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
    }


def _deltas(reply: Reply) -> list[Json]:
    deltas: list[Json] = [
        {"role": "assistant", "content": None if reply.text is None else "", "refusal": None}
    ]
    thought = reply.reasoning.text if reply.reasoning else None
    texts = {"reasoning_content": thought, "content": reply.text, "refusal": reply.refusal}
    for key, text in texts.items():
        deltas += [{key: piece} for piece in fragments(text or "")]
    whole = "whole_call" in reply.quirks or "calls_in_one_chunk" in reply.quirks
    runs = [_call_pieces(index, call, whole) for index, call in enumerate(reply.calls)]
    order = zip_longest(*runs) if "interleaved_calls" in reply.quirks else runs
    pieces = [piece for piece in chain.from_iterable(order) if piece]
    if pieces and "calls_in_one_chunk" in reply.quirks:
        return [*deltas, {"tool_calls": pieces}]
    return deltas + [{"tool_calls": [piece]} for piece in pieces]


def _call_pieces(index: int, call: Call, whole: bool) -> list[Json]:
    if whole:
        return [{"index": index, **_call(call, call.arguments)}]
    rest = [{"index": index, "function": {"arguments": x}} for x in fragments(call.arguments)]
    return [{"index": index, **_call(call, "")}, *rest]


def _place_usage(chunks: list[Json], usage: Usage, names: tuple[str, ...]) -> bool:
    """Put usage where a quirk wants it, even unasked, as such servers do. False if none does."""
    if "usage_in_every_chunk" in names:
        for sent, chunk in enumerate(chunks, 1):
            so_far = usage.completion_tokens * sent // len(chunks)
            thought = min(usage.reasoning_tokens, so_far)
            chunk["usage"] = _usage(
                Usage(usage.prompt_tokens, so_far, usage.cached_tokens, thought)
            )
    elif "usage_in_first_chunk" in names:
        chunks[0]["usage"] = _usage(usage)
    elif "usage_in_finish_chunk" in names:
        chunks[-1]["usage"] = _usage(usage)
    else:
        return False
    return True


def decode_reply(body: bytes, streamed: bool) -> Reply:
    if streamed:
        events = sse.parse(body)
        chunks, ended = sse.objects(events), sse.is_done(events)
    else:
        chunks, ended = [as_object(load(body))], True
    if not any(isinstance(chunk.get("choices"), list) for chunk in chunks):
        raise ValueError("not a Chat Completions reply: it has no 'choices'")
    choices = [choice for choice in listed(chunks, "choices") if not choice.get("index")]
    parts = [as_object(choice.get("delta" if streamed else "message")) for choice in choices]
    pieces = listed(parts, "tool_calls")
    calls = _join_calls(pieces) if streamed else tuple(map(_read_call, pieces))
    reason = _last(choices, "finish_reason")
    unstated: Finish = "length" if not (ended or reason) else "tool_calls" if calls else "stop"
    thought = joined(parts, "reasoning_content") or joined(parts, "reasoning")
    # Usage in several chunks is a running total, so the last one stands for all.
    usage = as_object(_last(chunks, "usage"))
    return Reply(
        id=as_text(_last(chunks, "id")).removeprefix("chatcmpl-"),
        text=joined(parts, "content"),
        calls=calls,
        finish=_FINISHES.get(as_text(reason), unstated),
        refusal=joined(parts, "refusal"),
        reasoning=Reasoning(thought, "") if thought else None,
        usage=openai.read_usage(usage, "prompt_tokens", "completion_tokens"),
    )


def _last(sources: list[Json], key: str) -> Any:
    return next((source[key] for source in reversed(sources) if source.get(key)), None)


def _read_call(piece: Json) -> Call:
    function = as_object(piece.get("function"))
    arguments = as_arguments(function.get("arguments"))
    return Call(as_text(piece.get("id")), as_text(function.get("name")), arguments)


def _join_calls(pieces: list[Json]) -> tuple[Call, ...]:
    runs: list[list[Call]] = []
    open_at: dict[int, list[Call]] = {}
    for piece in pieces:
        index, part = as_count(piece.get("index")), _read_call(piece)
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
