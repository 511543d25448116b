"""Requests and replies that the wire tests share."""

import copy
from pathlib import Path

import pytest

from arena.wire.conversation import Call, Reasoning, Reply, Request, Usage

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
TEXT = "Looking up 東京 and Zürich 🌦"
CALLS = (
    Call("call_1", "weather", '{"city": "東京"}'),
    Call("call_2", "weather", '{"city": "Zürich"}'),
)
USAGE = Usage(prompt_tokens=100, completion_tokens=30, cached_tokens=40, reasoning_tokens=10)
THOUGHT = Reasoning("Two cities, two calls.", "c2lnbmVk")
FULL = Reply("abc1", TEXT, CALLS, "tool_calls", reasoning=THOUGHT, usage=USAGE)
ANSWER = Reply("abc2", "Rain in both.", usage=USAGE)
STREAMED = Request("m", (), stream=True, stream_usage=True)
DROP = object()

# The same conversation on each wire.
_BODIES = {
    "chat": {
        "model": "m",
        "messages": [
            {"role": "developer", "content": "Be brief."},
            {"role": "user", "content": [{"type": "text", "text": x} for x in ("Rain?", "Oslo")]},
            {
                "role": "assistant",
                "content": "Checking.",
                "tool_calls": [
                    {
                        "id": "c1",
                        "type": "function",
                        "function": {"name": "weather", "arguments": '{"city": "Oslo"}'},
                    }
                ],
            },
            {"role": "tool", "tool_call_id": "c1", "content": "wet"},
        ],
        "tools": [
            {
                "type": "function",
                "function": {"name": "weather", "description": "Sky.", "parameters": SCHEMA},
            }
        ],
        "temperature": 0.5,
    },
    "responses": {
        "model": "m",
        "instructions": "Be brief.",
        "input": [
            {
                "role": "user",
                "content": [{"type": "input_text", "text": x} for x in ("Rain?", "Oslo")],
            },
            {"role": "assistant", "content": "Checking."},
            {
                "type": "function_call",
                "call_id": "c1",
                "name": "weather",
                "arguments": '{"city": "Oslo"}',
            },
            {"type": "function_call_output", "call_id": "c1", "output": "wet"},
        ],
        "tools": [
            {"type": "function", "name": "weather", "description": "Sky.", "parameters": SCHEMA}
        ],
        "temperature": 0.5,
    },
    "messages": {
        "model": "m",
        "max_tokens": 100,
        "system": [{"type": "text", "text": "Be brief."}],
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": x} for x in ("Rain?", "Oslo")]},
            {
                "role": "assistant",
                "content": [
                    {"type": "text", "text": "Checking."},
                    {"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Oslo"}},
                ],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "wet"}],
            },
        ],
        "tools": [{"name": "weather", "description": "Sky.", "input_schema": SCHEMA}],
        "temperature": 0.5,
    },
    "gemini": {
        "model": "m",
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "contents": [
            {"role": "user", "parts": [{"text": "Rain?"}, {"text": "Oslo"}]},
            {
                "role": "model",
                "parts": [
                    {"text": "Checking."},
                    {"functionCall": {"id": "c1", "name": "weather", "args": {"city": "Oslo"}}},
                ],
            },
            {
                "role": "user",
                "parts": [
                    {
                        "functionResponse": {
                            "id": "c1",
                            "name": "weather",
                            "response": {"output": "wet"},
                        }
                    }
                ],
            },
        ],
        "tools": [
            {
                "functionDeclarations": [
                    {"name": "weather", "description": "Sky.", "parametersJsonSchema": SCHEMA}
                ]
            }
        ],
        "generationConfig": {"temperature": 0.5},
    },
    "bedrock": {
        "model": "m",
        "system": [{"text": "Be brief."}],
        "messages": [
            {"role": "user", "content": [{"text": "Rain?"}, {"text": "Oslo"}]},
            {
                "role": "assistant",
                "content": [
                    {"text": "Checking."},
                    {"toolUse": {"toolUseId": "c1", "name": "weather", "input": {"city": "Oslo"}}},
                ],
            },
            {
                "role": "user",
                "content": [{"toolResult": {"toolUseId": "c1", "content": [{"text": "wet"}]}}],
            },
        ],
        "toolConfig": {
            "tools": [
                {
                    "toolSpec": {
                        "name": "weather",
                        "description": "Sky.",
                        "inputSchema": {"json": SCHEMA},
                    }
                }
            ]
        },
        "inferenceConfig": {"temperature": 0.5},
    },
}
FLAT_WIRES = ("chat", "responses", "messages")
"""Those whose bodies name the model, and hold the settings at the top."""


def body(wire, edits=None):
    """A valid request with `edits` made: dotted paths to values, or to DROP. `+N` inserts at N."""
    result = copy.deepcopy(_BODIES[wire])
    for path, value in (edits or {}).items():
        *parents, last = [int(x) if x.lstrip("+").isdigit() else x for x in path.split(".")]
        target = result
        for key in parents:
            target = target[key]
        if value is DROP:
            del target[last]
        elif path.rpartition(".")[2].startswith("+"):
            target.insert(last, copy.deepcopy(value))
        else:
            target[last] = copy.deepcopy(value)
    return result


def outside_data(name):
    path = Path(__file__).parents[3] / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the outside test data {name} is not beside this checkout")
    return path
