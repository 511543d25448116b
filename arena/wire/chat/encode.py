"""Writes a Chat Completions reply, whole or streamed."""

import time
from itertools import chain, zip_longest

from arena.wire import quirks, sse
from arena.wire.chat.quirks import TABLE
from arena.wire.conversation import Call, Reply, Request, Usage
from arena.wire.payload import Json, dump, fragments


def encode_reply(request: Request, reply: Reply) -> bytes:
    chosen = quirks.select(TABLE, reply.quirks, streamed=False)
    message: Json = {"role": "assistant", "content": reply.text, "refusal": reply.refusal}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning.text
    if reply.calls:
        message["tool_calls"] = [_call(call, call.arguments) for call in reply.calls]
    body = _envelope(request, reply, "chat.completion")
    body["choices"] = [_choice("message", message, reply.finish)]
    if reply.usage:
        body["usage"] = _usage(reply.usage)
    quirks.edit_whole(chosen, body)
    return dump(body)


def encode_stream(request: Request, reply: Reply) -> list[bytes]:
    chosen = quirks.select(TABLE, reply.quirks, streamed=True)
    envelope = _envelope(request, reply, "chat.completion.chunk")
    if request.stream_usage:
        envelope["usage"] = None
    chunks = [{**envelope, "choices": [_choice("delta", delta)]} for delta in _deltas(reply)]
    chunks.append({**envelope, "choices": [_choice("delta", {}, reply.finish)]})
    if reply.usage and not _place_usage(chunks, reply.usage, reply.quirks) and request.stream_usage:
        chunks.append({**envelope, "choices": [], "usage": _usage(reply.usage)})
    quirks.edit_events(chosen, chunks)
    frames = [sse.encode(dump(chunk)) for chunk in chunks]
    return quirks.edit_frames(chosen, [*frames, sse.encode(b"[DONE]")])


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
