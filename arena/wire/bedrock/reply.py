"""Writes and reads a Converse reply, whole or streamed, and writes its errors."""

from collections import defaultdict
from collections.abc import Iterator

from arena.wire import sse
from arena.wire.bedrock.request import reasoning_of
from arena.wire.conversation import Call, Finish, Rejected, Reply, Request, Usage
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
    within,
)

_REASONS: dict[Finish, str] = {
    "stop": "end_turn",
    "tool_calls": "tool_use",
    "length": "max_tokens",
    "content_filter": "content_filtered",
}
_FINISHES: dict[str, Finish] = {
    **{reason: finish for finish, reason in _REASONS.items()},
    "": "length",
    "model_context_window_exceeded": "length",
    "guardrail_intervened": "content_filter",
}
_EXCEPTIONS = {
    401: "UnrecognizedClient",
    403: "AccessDenied",
    404: "ResourceNotFound",
    408: "ModelTimeout",
    424: "ModelError",
    429: "Throttling",
    503: "ServiceUnavailable",
}


def write_error(error: Rejected) -> Json:
    kind = _EXCEPTIONS.get(error.status, "InternalServer" if error.status >= 500 else "Validation")
    return {"__type": f"{kind}Exception", "message": error.message}


def write_reply(request: Request, reply: Reply) -> Json:
    content: list[Json] = []
    if thought := reply.reasoning:
        signed = {"text": thought.text, "signature": thought.signature}
        content.append({"reasoningContent": {"reasoningText": signed}})
    content += ({"text": text} for text in filter(None, [reply.refusal or reply.text]))
    content += ({"toolUse": _use(call) | {"input": parsed_arguments(call)}} for call in reply.calls)
    message = {"role": "assistant", "content": content}
    return {"output": {"message": message}, **_stop(reply), **_metadata(reply)}


def write_events(request: Request, reply: Reply) -> list[Json]:
    events: list[Json] = [{"type": "messageStart", "role": "assistant"}]
    for index, (start, deltas) in enumerate(_streamed_blocks(reply)):
        at = {"contentBlockIndex": index}
        events += [{"type": "contentBlockStart", **at, "start": start}] if start else []
        events += ({"type": "contentBlockDelta", **at, "delta": delta} for delta in deltas)
        events.append({"type": "contentBlockStop", **at})
    return [
        *events,
        {"type": "messageStop", **_stop(reply)},
        {"type": "metadata", **_metadata(reply)},
    ]


def _streamed_blocks(reply: Reply) -> Iterator[tuple[Json, list[Json]]]:
    """Only a call's block has a start."""
    if thought := reply.reasoning:
        pieces = [*({"text": x} for x in fragments(thought.text)), {"signature": thought.signature}]
        yield {}, [{"reasoningContent": piece} for piece in pieces]
    if text := reply.refusal or reply.text:
        yield {}, [{"text": piece} for piece in fragments(text)]
    for call in reply.calls:
        deltas = [{"toolUse": {"input": piece}} for piece in ["", *fragments(call.arguments)]]
        yield {"toolUse": _use(call)}, deltas


def _use(call: Call) -> Json:
    return {"toolUseId": call.id, "name": call.name}


def _stop(reply: Reply) -> Json:
    return {"stopReason": _REASONS[reply.finish if reply.refusal is None else "content_filter"]}


def _metadata(reply: Reply) -> Json:
    usage = reply.usage or Usage()
    counts = {
        "inputTokens": usage.prompt_tokens - usage.cached_tokens,
        "outputTokens": usage.completion_tokens,
        "totalTokens": usage.prompt_tokens + usage.completion_tokens,
    }
    counts |= {"cacheReadInputTokens": usage.cached_tokens} if usage.cached_tokens else {}
    return {"usage": counts, "metrics": {"latencyMs": 1}}


def decode_reply(body: bytes, streamed: bool) -> Reply:
    """It has no id, and a refusal's words are plain text."""
    whole = _assemble(sse.objects(sse.parse(body))) if streamed else as_object(load(body))
    content = as_object(as_object(whole.get("output")).get("message")).get("content")
    if not isinstance(content, list):
        raise ValueError("not a Converse reply: it has no 'output.message.content'")
    blocks = as_objects(content)
    return Reply(
        id="",
        text=joined(blocks, "text"),
        calls=tuple(
            Call(
                as_text(use.get("toolUseId")),
                as_text(use.get("name")),
                as_arguments(use.get("input")),
            )
            for use in within(blocks, "toolUse")
        ),
        finish=_FINISHES.get(as_text(whole.get("stopReason")), "stop"),
        reasoning=next(map(reasoning_of, within(blocks, "reasoningContent")), None),
        usage=next(map(_read_usage, within([whole], "usage")), None),
    )


def _assemble(events: list[Json]) -> Json:
    if not of_type(events, "messageStart"):
        return {}
    pieces: dict[int, list[Json]] = defaultdict(list)
    for event in of_type(events, "contentBlockStart", "contentBlockDelta"):
        piece = as_object(event.get("start") or event.get("delta"))
        pieces[as_count(event.get("contentBlockIndex"))].append(piece)
    closing = {k: v for e in of_type(events, "messageStop", "metadata") for k, v in e.items()}
    return closing | {"output": {"message": {"content": list(map(_block, pieces.values()))}}}


def _block(pieces: list[Json]) -> Json:
    if uses := within(pieces, "toolUse"):
        return {"toolUse": {key: joined(uses, key) for key in ("toolUseId", "name", "input")}}
    if thoughts := within(pieces, "reasoningContent"):
        plain = {key: joined(thoughts, key) for key in ("text", "signature")}
        hidden = joined(thoughts, "redactedContent")
        return {"reasoningContent": {"reasoningText": plain, "redactedContent": hidden}}
    return {"text": joined(pieces, "text")}


def _read_usage(usage: Json) -> Usage:
    # As on Messages, the input leaves out what was read from the cache or written to it.
    new, cached, written, output = (
        as_count(usage.get(f"{name}Tokens"))
        for name in ("input", "cacheReadInput", "cacheWriteInput", "output")
    )
    return Usage(new + cached + written, output, cached)
