"""One agent on the server: made on the first leg, and brought up to date on the later ones."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from letta_client import Letta, omit
from letta_client.types import LlmConfigParam, Tool

from arena.adapter import Task
from arena.adapter.team import Role

from .tools import register


@dataclass(frozen=True)
class Agent:
    client: Letta
    id: str


def provide(
    client: Letta,
    task: Task,
    role: Role,
    built_in: Sequence[Tool] = (),
    secrets: Mapping[str, str] = {},
) -> Agent:
    tools = [*built_in, *(register(client, tool, task) for tool in role.tools)]
    secrets = {**secrets, **({"CALLER": json.dumps(task.context)} if task.context else {})}
    stored = client.agents.list(name=role.name, include=["agent.tools"]).items
    if stored:
        agent = client.agents.update(
            stored[0].id,
            system=role.instructions,
            secrets=secrets or omit,
            llm_config=_llm_config(task) if "wire_swap" in task.needs else omit,
        )
        if task.tuned and stored[0].system != agent.system:
            client.agents.recompile(agent.id)
        _replace_tools(client, agent.id, stored[0].tools, tools)
        return Agent(client, agent.id)
    rules: list[Any] = []
    if task.mcp:
        from .mcp_tools import tools_of

        tools += tools_of(client, task.mcp)
        rules += [{"type": "requires_approval", "tool_name": name} for name in task.mcp.gated]
    if task.rules:
        from .governance import tool_rule

        names = {tool.name for tool in tools}
        rules += [tool_rule(rule) for rule in task.rules if rule.tool in names]
    memory = []
    if task.memory:
        from .remembering import blocks

        memory = blocks(client)
    agent = client.agents.create(
        name=role.name,
        system=role.instructions,
        llm_config=_llm_config(task),
        include_base_tools=bool(memory),
        memory_blocks=memory or omit,
        tool_ids=[tool.id for tool in tools],
        tool_rules=rules or omit,
        secrets=secrets or omit,
    )
    return Agent(client, agent.id)


def _replace_tools(client: Letta, agent_id: str, old: list[Tool], new: list[Tool]) -> None:
    """Attaching a tool also gates it, as `agents.update(tool_ids)` would not."""
    had, wanted = {tool.id for tool in old}, {tool.id for tool in new}
    for tool in old:
        if tool.tool_type == "custom" and tool.id not in wanted:
            client.agents.tools.detach(tool.id, agent_id=agent_id)
    for tool_id in wanted - had:
        client.agents.tools.attach(tool_id, agent_id=agent_id)


def _llm_config(task: Task) -> LlmConfigParam:
    config: LlmConfigParam = {
        "model": task.model.name,
        "model_endpoint_type": "anthropic" if task.model.wire == "messages" else "openai",
        "model_endpoint": task.model.base_url,
        "context_window": 128_000,
    }
    if task.compaction:
        # Letta summarises at 90% of the window, of which the prompt and tools take some 400.
        config["context_window"] = round((task.compaction.max_tokens + 400) / 0.9)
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
