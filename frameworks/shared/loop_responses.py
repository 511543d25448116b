"""Responses, for the hand-written loop. Nothing is stored with the provider."""

from collections.abc import Iterable, Iterator

from arena.adapter import Task
from frameworks.shared.loop_model import Call, Json, Message, OnText, Reply, TransientError


def request(task: Task, messages: list[Message]) -> Json:
    body: Json = {
        "instructions": task.system_prompt,
        "input": [item for message in messages for item in _items(message)],
        "tools": [
            {
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
                "strict": False,
            }
            for tool in task.tools
        ],
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    if task.output_schema is not None:
        named = {"name": "answer", "schema": task.output_schema, "strict": False}
        body["text"] = {"format": {"type": "json_schema", **named}}
    return body


def _items(message: Message) -> Iterator[Json]:
    yield from message.reasoning.get("responses", ())
    if message.text or not message.calls:
        yield {"role": message.role, "content": message.text}
    for c in message.calls:
        yield {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments}
    for call in message.calls:
        yield {"type": "function_call_output", "call_id": call.id, "output": call.result}


def read(body: Json) -> Reply:
    if body.get("error"):
        raise TransientError(f"the response failed: {body['error']}")
    message = Message("assistant")
    flaw = (body.get("incomplete_details") or {}).get("reason")
    for item in body["output"]:
        if item["type"] == "function_call":
            message.calls.append(Call(item["call_id"], item["name"], item["arguments"]))
        elif item["type"] == "reasoning":
            message.reasoning.setdefault("responses", []).append(item)
        elif item["type"] == "message":
            for part in item["content"]:
                message.text += part.get("text", "")
                if part["type"] == "refusal":
                    flaw = f"refusal: {part['refusal']}"
    usage = body.get("usage") or {}
    cached = (usage.get("input_tokens_details") or {}).get("cached_tokens", 0)
    tokens = usage.get("input_tokens", 0), usage.get("output_tokens", 0), cached
    return Reply(message, flaw, tokens=tokens)


def read_stream(events: Iterable[Json], on_text: OnText) -> Reply:
    final = None
    for event in events:
        if event["type"] == "response.output_text.delta":
            on_text()
        elif event["type"] in ("response.completed", "response.incomplete", "response.failed"):
            final = event["response"]
    if final is None:
        raise TransientError("the stream ended before the response did")
    return read(final)
