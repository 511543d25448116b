"""Letta: an agent that lives in a server, which runs its loop and its tools."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from letta_client import Letta, omit
from letta_client.types import LlmConfigParam
from letta_client.types.agents import ApprovalRequestMessage
from letta_client.types.agents.message_create_params import Message

from arena.adapter import Answer, Paused, Pending, Stopped, Task, Usage

from .account import connect
from .tools import register


@dataclass(frozen=True)
class Agent:
    client: Letta
    id: str


def build(task: Task) -> Agent:
    client = connect(task)
    agent = client.agents.create(
        name=task.session,
        system=task.system_prompt,
        llm_config=llm_config(task),
        include_base_tools=False,
        tool_ids=[register(client, tool, task) for tool in task.tools],
        secrets={"CALLER": json.dumps(task.context)} if task.context else omit,
    )
    return Agent(client, agent.id)


def run(agent: Agent, task: Task) -> Answer | Paused:
    return send(agent, task, {"role": "user", "content": task.input})


def llm_config(task: Task) -> LlmConfigParam:
    config: LlmConfigParam = {
        "model": task.model.name,
        "model_endpoint_type": "anthropic" if task.model.wire == "messages" else "openai",
        "model_endpoint": task.model.base_url,
        "context_window": 128_000,
    }
    if task.model.temperature is not None:
        config["temperature"] = task.model.temperature
    if output := task.output_schema:
        # On Responses, Letta asks for strict mode by default, which takes no optional field.
        strict = set(output.get("properties", ())) <= set(output.get("required", ()))
        schema = {"name": "Output", "schema": output, "strict": strict}
        config["response_format"] = {"type": "json_schema", "json_schema": dict(schema)}
    # Of a whole reply on Responses, Letta keeps only the last call.
    if task.tuned and task.model.wire == "messages":
        config["parallel_tool_calls"] = True
    return config


def send(agent: Agent, task: Task, *messages: Message) -> Answer | Paused:
    create, steps = agent.client.agents.messages.create, task.step_limit
    if task.model.stream:
        stream = create(
            agent.id, messages=messages, max_steps=steps, streaming=True, stream_tokens=True
        )
        return outcome(agent, task, stream)
    response = create(agent.id, messages=messages, max_steps=steps)
    return outcome(agent, task, [*response.messages, response.stop_reason, response.usage])


def outcome(agent: Agent, task: Task, events: Iterable[Any]) -> Answer | Paused:
    texts: dict[str, str] = {}
    stop_reason, usage = None, None
    for event in events:
        match event.message_type:
            case "assistant_message":
                if not texts and "text_streaming" in task.needs:
                    task.first_text()
                texts[event.id] = texts.get(event.id, "") + text(event.content)
            case "stop_reason":
                stop_reason = event.stop_reason
            case "usage_statistics":
                tokens = event.prompt_tokens, event.completion_tokens, event.cached_input_tokens
                usage = Usage(*tokens)
            case "error_message":
                raise Stopped(f"{event.error_type}: {event.message}")
    if stop_reason == "requires_approval" and (request := pending_approval(agent)):
        return paused(request)
    if stop_reason not in ("end_turn", "tool_rule"):
        raise Stopped(f"stop_reason: {stop_reason}")
    return Answer(next(reversed(texts.values()), ""), usage)


def text(content: Any) -> str:
    return content if isinstance(content, str) else "".join(part.text for part in content)


def pending_approval(agent: Agent) -> ApprovalRequestMessage | None:
    state = agent.client.agents.retrieve(agent.id, include=["agent.pending_approval"])
    return state.pending_approval


def paused(request: ApprovalRequestMessage) -> Paused:
    calls = request.tool_calls if isinstance(request.tool_calls, list) else []
    return Paused([Pending(c.tool_call_id, c.name, json.loads(c.arguments)) for c in calls])
