"""Bedrock's Converse, for the hand-written loop."""

import json
import struct
import zlib
from collections.abc import Iterable, Iterator

from arena.adapter import Task
from frameworks.shared.loop_model import Call, Json, Message, OnText, Reply, TransientError

_WHOLE = (None, "end_turn", "tool_use", "stop_sequence")


def request(task: Task, messages: list[Message]) -> Json:
    turns = [turn for message in messages for turn in _turns(message)]
    if task.tuned or "prompt_caching" in task.needs:
        turns[-1]["content"].append({"cachePoint": {"type": "default"}})
    specs = (
        {
            "name": t.name,
            "description": t.description or t.name,
            "inputSchema": {"json": t.parameters},
        }
        for t in task.tools
    )
    body: Json = {
        "messages": turns,
        "system": task.system_prompt and [{"text": task.system_prompt}],
    }
    if task.tools:
        body["toolConfig"] = {"tools": [{"toolSpec": spec} for spec in specs]}
    if task.model.temperature is not None:
        body["inferenceConfig"] = {"temperature": task.model.temperature}
    if task.output_schema is not None:
        structure = {"jsonSchema": {"schema": json.dumps(task.output_schema)}}
        body["outputConfig"] = {"textFormat": {"type": "json_schema", "structure": structure}}
    return body


def _turns(message: Message) -> Iterator[Json]:
    blocks = list(message.reasoning.get("bedrock", ()))
    if message.text.strip():
        blocks.append({"text": message.text})
    blocks += [
        {"toolUse": {"toolUseId": call.id, "name": call.name, "input": json.loads(call.arguments)}}
        for call in message.calls
    ]
    yield {"role": message.role, "content": blocks}
    if message.calls:
        results = ({"toolUseId": c.id, "content": [{"text": c.result}]} for c in message.calls)
        yield {"role": "user", "content": [{"toolResult": each} for each in results]}


def read(body: Json) -> Reply:
    message = Message("assistant")
    for block in body["output"]["message"]["content"]:
        if use := block.get("toolUse"):
            given = use["input"]  # In a stream, it comes as text.
            arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
            message.calls.append(Call(use["toolUseId"], use["name"], arguments or "{}"))
        elif "reasoningContent" in block:
            message.reasoning.setdefault("bedrock", []).append(block)
        message.text += block.get("text", "")
    stop, usage = body.get("stopReason"), body.get("usage", {})
    new, written, cached, output = (
        usage.get(f"{name}Tokens", 0)
        for name in ("input", "cacheWriteInput", "cacheReadInput", "output")
    )
    tokens = (new + written + cached, output, cached)
    return Reply(message, None if stop in _WHOLE else stop, stop is not None, tokens)


def read_stream(events: Iterable[Json], on_text: OnText) -> Reply:
    body: Json = {}
    blocks: dict[int, Json] = {}
    for event in events:
        if "contentBlockIndex" not in event:
            body |= event
            continue
        block = blocks.setdefault(event["contentBlockIndex"], event.get("start", {}))
        delta = event.get("delta", {})
        if "toolUse" in block:
            block, delta = block["toolUse"], {"input": ""} | delta.get("toolUse", {})
        elif "reasoningContent" in delta:
            block = block.setdefault("reasoningContent", {}).setdefault("reasoningText", {})
            delta = delta["reasoningContent"]
        elif delta.get("text"):
            on_text()
        block |= {key: block.get(key, "") + piece for key, piece in delta.items()}
    return read(body | {"output": {"message": {"content": list(blocks.values())}}})


def events(received: Iterable[bytes]) -> Iterator[Json]:
    """The payloads of AWS's binary frames. Their members say which event each is."""
    held = b""
    for data in received:
        held += data
        while len(held) >= 8 and len(held) >= (sizes := struct.unpack_from(">II", held))[0]:
            frame, held = held[: sizes[0]], held[sizes[0] :]
            if zlib.crc32(frame[:-4]).to_bytes(4) != frame[-4:]:
                raise TransientError("a frame of the stream is damaged")
            headers, payload = frame[12:][: sizes[1]], frame[12 + sizes[1] : -4]
            if b":event-type" not in headers:
                raise TransientError(f"the stream failed: {payload.decode(errors='replace')}")
            yield json.loads(payload)
