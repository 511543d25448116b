"""The control on the official client: the same loop as `baseline`, with the client's retries."""

from functools import partial
from typing import Any

import openai

from arena.adapter import Answer, Model, Paused, Task
from frameworks.shared import loop_chat, loop_responses
from frameworks.shared.loop_agent import run_agent
from frameworks.shared.loop_model import Message, ModelError, OnText, Reply, Wire, request_body


def build(task: Task) -> openai.OpenAI:
    timeout = task.model.timeout or openai.NOT_GIVEN
    return openai.OpenAI(base_url=task.model.base_url, api_key=task.model.api_key, timeout=timeout)


def run(client: openai.OpenAI, task: Task) -> Answer | Paused:
    return run_agent(task, partial(ask, client))


def ask(
    client: openai.OpenAI, task: Task, model: Model, messages: list[Message], on_text: OnText
) -> Reply:
    wire: Wire = loop_chat if model.wire == "chat" else loop_responses
    endpoint: Any = client.chat.completions if model.wire == "chat" else client.responses
    try:
        response = endpoint.create(**request_body(wire, task, model, messages))
    except openai.APIError as error:  # Not transient: the client has already tried again.
        raise ModelError(f"{type(error).__name__}: {error}") from error
    if not model.stream:
        return wire.read(response.to_dict(warnings=False))
    with response:
        return wire.read_stream((event.to_dict(warnings=False) for event in response), on_text)
