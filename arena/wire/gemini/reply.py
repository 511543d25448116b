"""Writes and reads a generateContent reply, whole or streamed, and writes its errors."""

from arena.wire import sse
from arena.wire.conversation import Finish, Rejected, Reply, Request, Usage
from arena.wire.gemini.parts import UNREASONED, call_of, reasoning_of, spoken, write_signature
from arena.wire.payload import (
    Json,
    as_count,
    as_object,
    as_objects,
    as_text,
    fragments,
    joined,
    listed,
    load,
    parsed_arguments,
    within,
)

_REASONS: dict[Finish, str] = {
    "stop": "STOP",
    "tool_calls": "STOP",
    "length": "MAX_TOKENS",
    "content_filter": "SAFETY",
}
_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


def write_error(error: Rejected) -> Json:
    status = _STATUSES.get(error.status, "INTERNAL" if error.status >= 500 else "INVALID_ARGUMENT")
    return {"error": {"code": error.status, "message": error.message, "status": status}}


def write_reply(request: Request, reply: Reply) -> Json:
    return _chunk(request, reply, _parts(reply, whole=True), last=True)


def write_events(request: Request, reply: Reply) -> list[Json]:
    """Text comes in pieces, and the calls come whole and together."""
    parts = _parts(reply, whole=False)
    count = len(parts) - len(reply.calls)
    *early, last = [*([part] for part in parts[:count]), *filter(None, [parts[count:]])] or [[]]
    return [*(_chunk(request, reply, each) for each in early), _chunk(request, reply, last, True)]


def _parts(reply: Reply, whole: bool) -> list[Json]:
    def pieces(text: str | None) -> list[str]:
        return [text] if text and whole else fragments(text or "")

    thought = reply.reasoning
    thinking = pieces(thought.text if thought else None)
    parts: list[Json] = [{"text": each, "thought": True} for each in thinking]
    parts += ({"text": each} for each in pieces(reply.text))
    calls: list[Json] = [
        {"functionCall": {"id": call.id, "name": call.name, "args": parsed_arguments(call)}}
        for call in reply.calls
    ]
    if signed := calls[:1] or (parts[-1:] if thought else []):
        signed[0]["thoughtSignature"] = write_signature(
            thought.signature if thought else UNREASONED
        )
    return parts + calls


def _chunk(request: Request, reply: Reply, parts: list[Json], last: bool = False) -> Json:
    candidate: Json = {
        "content": {"role": "model", **({"parts": parts} if parts else {})},
        "index": 0,
    }
    chunk = {"candidates": [candidate], "modelVersion": request.model, "responseId": reply.id}
    if not last:
        return chunk
    candidate["finishReason"] = _REASONS[
        reply.finish if reply.refusal is None else "content_filter"
    ]
    candidate |= {} if reply.refusal is None else {"finishMessage": reply.refusal}
    usage = reply.usage or Usage()
    counts = {
        "promptTokenCount": usage.prompt_tokens,
        "cachedContentTokenCount": usage.cached_tokens,
        "candidatesTokenCount": usage.completion_tokens - usage.reasoning_tokens,
        "thoughtsTokenCount": usage.reasoning_tokens,
        "totalTokenCount": usage.prompt_tokens + usage.completion_tokens,
    }
    return chunk | {"usageMetadata": {key: count for key, count in counts.items() if count}}


def decode_reply(body: bytes, streamed: bool) -> Reply:
    chunks = sse.objects(sse.parse(body)) if streamed else [as_object(load(body))]
    if not any(chunk.keys() & {"candidates", "promptFeedback"} for chunk in chunks):
        raise ValueError("not a Gemini reply: it has no 'candidates'")
    firsts = [each for chunk in chunks for each in as_objects(chunk.get("candidates"))[:1]]
    parts = listed(within(firsts, "content"), "parts")
    calls = tuple(call_of(part) for part in parts if part.get("functionCall"))
    reason = joined(firsts, "finishReason") or joined(
        within(chunks, "promptFeedback"), "blockReason"
    )
    finishes: dict[str | None, Finish] = {None: "length", "MAX_TOKENS": "length"}
    finishes["STOP"] = "tool_calls" if calls else "stop"
    finish = finishes.get(reason, "content_filter")
    return Reply(
        id=as_text(chunks[0].get("responseId")),
        text="".join(spoken(parts)) or None,
        calls=calls,
        finish=finish,
        refusal=joined(firsts, "finishMessage") if finish == "content_filter" else None,
        reasoning=reasoning_of(parts),
        usage=next(map(_read_usage, within(chunks, "usageMetadata")[-1:]), None),
    )


def _read_usage(usage: Json) -> Usage:
    prompt, tools, cached, said, thoughts = (
        as_count(usage.get(f"{name}TokenCount"))
        for name in ("prompt", "toolUsePrompt", "cachedContent", "candidates", "thoughts")
    )
    return Usage(prompt + tools, said + thoughts, cached, thoughts)
