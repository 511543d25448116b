"""Anthropic's Messages, for the hand-written loop."""

import json
from collections.abc import Iterable, Iterator

from arena.adapter import Task
from frameworks.shared.loop_model import Call, Json, Message, OnText, Reply, TransientError

MAX_TOKENS = 4096
_FLAWS = ("max_tokens", "refusal", "model_context_window_exceeded")


def request(task: Task, messages: list[Message]) -> Json:
    turns = [turn for message in messages for turn in _turns(message)]
    if task.tuned or "prompt_caching" in task.needs:
        turns[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
    body: Json = {
        "max_tokens": MAX_TOKENS,
        "system": task.system_prompt,
        "messages": turns,
        "tools": [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in task.tools
        ],
    }
    if task.output_schema is not None:
        body["output_config"] = {"format": {"type": "json_schema", "schema": task.output_schema}}
    return body


def _turns(message: Message) -> Iterator[Json]:
    blocks = list(message.reasoning.get("messages", ()))
    if message.text:
        blocks.append({"type": "text", "text": message.text})
    blocks += [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)}
        for call in message.calls
    ]
    yield {"role": message.role, "content": blocks}
    if message.calls:
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": call.result}
            for call in message.calls
        ]
        yield {"role": "user", "content": results}


def read(body: Json) -> Reply:
    message = Message("assistant")
    for block in body["content"]:
        if block["type"] == "text":
            message.text += block["text"]
        elif block["type"] == "tool_use":
            arguments = block.get("partial_json") or json.dumps(block["input"], ensure_ascii=False)
            message.calls.append(Call(block["id"], block["name"], arguments))
        elif block["type"] in ("thinking", "redacted_thinking"):
            message.reasoning.setdefault("messages", []).append(block)
    stop, usage = body.get("stop_reason"), body.get("usage", {})
    flaw = stop if stop in _FLAWS else None
    if explanation := (body.get("stop_details") or {}).get("explanation"):
        flaw = f"{stop}: {explanation}"
    cached = usage.get("cache_read_input_tokens") or 0
    prompt = usage.get("input_tokens", 0) + (usage.get("cache_creation_input_tokens") or 0) + cached
    return Reply(message, flaw, stop is not None, (prompt, usage.get("output_tokens", 0), cached))


def read_stream(events: Iterable[Json], on_text: OnText) -> Reply:
    body: Json = {"content": []}
    for event in events:
        match event["type"]:
            case "message_start":
                body = event["message"]
            case "content_block_start":
                body["content"].append(event["content_block"])
            case "content_block_delta":
                block, delta = body["content"][event["index"]], event["delta"]
                for key in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                    block[key] = block.get(key, "") + delta[key]
                if delta.get("text"):
                    on_text()
            case "message_delta":
                body |= event["delta"]
                body["usage"] |= event["usage"]
            case "error":
                raise TransientError(f"the stream failed: {event['error']}")
    return read(body)
