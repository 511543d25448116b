"""Chat Completions, for the hand-written loop."""

from collections.abc import Iterable, Iterator

from arena.adapter import Task
from frameworks.shared.loop_model import Call, Json, Message, OnText, Reply, TransientError

_TEXTS = ("content", "refusal", "reasoning_content")
_TOOLS_OR_REASONING = ("gpt-5.6", "gpt-6-luna", "gpt-6-sol", "gpt-6.1-terra")
"""These reason unless told not to, and then refuse tools on this wire."""


def request(task: Task, messages: list[Message]) -> Json:
    system = [{"role": "system", "content": task.system_prompt}] if task.system_prompt else []
    functions = (
        {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        for tool in task.tools
    )
    body: Json = {
        "messages": [*system, *(entry for message in messages for entry in _entries(message))],
        "tools": [{"type": "function", "function": function} for function in functions],
    }
    if task.output_schema is not None:
        named = {"name": "answer", "schema": task.output_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": named}
    if task.tuned and task.tools and task.model.name.startswith(_TOOLS_OR_REASONING):
        body["reasoning_effort"] = "none"
    if task.model.stream:
        body["stream_options"] = {"include_usage": True}
    return body


def _entries(message: Message) -> Iterator[Json]:
    entry: Json = {"role": message.role, "content": message.text}
    for fields in message.reasoning.get("chat", ()):
        entry |= fields
    if message.calls:
        entry["content"] = message.text or None
        entry["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in message.calls
        ]
    yield entry
    for call in message.calls:
        yield {"role": "tool", "tool_call_id": call.id, "content": call.result}


def read(body: Json) -> Reply:
    if not body.get("choices"):
        raise TransientError(f"the reply has no choices: {body.get('error') or body}")
    choice = body["choices"][0]
    said = choice["message"]
    calls = [
        Call(call.get("id") or "", call["function"]["name"], call["function"]["arguments"])
        for call in said.get("tool_calls") or ()
    ]
    return _reply(said, calls, choice.get("finish_reason"), body.get("usage") or {})


def read_stream(events: Iterable[Json], on_text: OnText) -> Reply:
    said = dict.fromkeys(_TEXTS, "")
    calls: list[Call] = []
    by_index: dict[int | None, Call] = {}
    usage: Json = {}
    finish, closed = None, False
    for chunk in events:
        if chunk.get("error"):
            raise TransientError(f"the stream failed: {chunk['error']}")
        usage = chunk.get("usage") or usage
        # Some servers give no finish reason; a last chunk of usage alone also marks the end.
        closed = bool(chunk.get("usage")) and not chunk.get("choices")
        for choice in chunk.get("choices") or ():
            finish = choice.get("finish_reason") or finish
            delta = choice.get("delta") or {}
            for key in _TEXTS:
                said[key] += delta.get(key) or ""
            if delta.get("content"):
                on_text()
            for piece in delta.get("tool_calls") or ():
                _add_piece(piece, calls, by_index)
    reply = _reply(said, calls, finish, usage)
    reply.ended = finish is not None or closed
    return reply


def _add_piece(piece: Json, calls: list[Call], by_index: dict[int | None, Call]) -> None:
    index, call_id, function = piece.get("index"), piece.get("id"), piece.get("function") or {}
    call = by_index.get(index)
    # Not every server numbers its calls, so a new id opens a new call too.
    if call is None or (call_id and call_id != call.id):
        call = by_index[index] = Call(call_id or "", "", "")
        calls.append(call)
    call.name = function.get("name") or call.name
    call.arguments += function.get("arguments") or ""


def _reply(said: Json, calls: list[Call], finish: str | None, usage: Json) -> Reply:
    message = Message("assistant", said.get("content") or "", calls)
    if thought := said.get("reasoning_content"):
        message.reasoning["chat"] = [{"reasoning_content": thought}]
    flaw = finish if finish in ("length", "content_filter") else None
    if said.get("refusal"):
        flaw = f"refusal: {said['refusal']}"
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    tokens = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0, cached
    return Reply(message, flaw, tokens=tokens)
