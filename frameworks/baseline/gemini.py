"""Gemini's generateContent, for the hand-written loop."""

import json
from collections.abc import Iterable, Iterator

from arena.adapter import Task
from frameworks.shared.loop_model import Call, Json, Message, OnText, Reply, TransientError

UNSIGNED = "skip_thought_signature_validator"
"""What Google's docs give for a call that another provider's model made."""


def request(task: Task, messages: list[Message]) -> Json:
    declarations = [
        {"name": t.name, "description": t.description, "parametersJsonSchema": t.parameters}
        for t in task.tools
    ]
    config: Json = {} if task.model.temperature is None else {"temperature": task.model.temperature}
    if task.output_schema is not None:
        config |= {"responseMimeType": "application/json", "responseJsonSchema": task.output_schema}
    return {
        "systemInstruction": task.system_prompt and {"parts": [{"text": task.system_prompt}]},
        "contents": [turn for message in messages for turn in _turns(message)],
        "tools": declarations and [{"functionDeclarations": declarations}],
        "generationConfig": config or None,
    }


def _turns(message: Message) -> Iterator[Json]:
    *thoughts, signed = message.reasoning.get("gemini") or [{"thoughtSignature": UNSIGNED}]
    said: list[Json] = [{"text": message.text}] if message.text else []
    calls: list[Json] = [
        {"functionCall": {"id": call.id, "name": call.name, "args": json.loads(call.arguments)}}
        for call in message.calls
    ]
    if carrier := calls or (said if "gemini" in message.reasoning else []):
        carrier[0] |= signed
    yield {"role": "user" if message.role == "user" else "model", "parts": thoughts + said + calls}
    if message.calls:
        results = (
            {"id": c.id, "name": c.name, "response": {"output": c.result}} for c in message.calls
        )
        yield {"role": "user", "parts": [{"functionResponse": each} for each in results]}


def read(body: Json) -> Reply:
    return read_stream([body], lambda: None)


def read_stream(events: Iterable[Json], on_text: OnText) -> Reply:
    message, thought, signature = Message("assistant"), "", ""
    last: Json = {}
    usage: Json = {}
    for event in events:
        if "error" in event:
            raise TransientError(f"the stream failed: {event['error']}")
        blocked = {"finishReason": event.get("promptFeedback", {}).get("blockReason")}
        last, usage = (event.get("candidates") or [blocked])[0], event.get("usageMetadata", usage)
        for part in last.get("content", {}).get("parts", ()):
            signature = signature or part.get("thoughtSignature", "")
            if call := part.get("functionCall"):
                arguments = json.dumps(call.get("args", {}), ensure_ascii=False)
                message.calls.append(Call(call.get("id", ""), call["name"], arguments))
            elif part.get("thought"):
                thought += part.get("text", "")
            elif part.get("text"):
                message.text += part["text"]
                on_text()
    if signature:
        thoughts: list[Json] = [{"text": thought, "thought": True}] if thought else []
        message.reasoning["gemini"] = [*thoughts, {"thoughtSignature": signature}]
    stop = last.get("finishReason")
    flaw = None if stop in (None, "STOP") else f"{stop} {last.get('finishMessage', '')}".strip()
    prompt, said, thoughts_count, cached = (
        usage.get(f"{name}TokenCount", 0)
        for name in ("prompt", "candidates", "thoughts", "cachedContent")
    )
    return Reply(message, flaw, stop is not None, (prompt, said + thoughts_count, cached))
