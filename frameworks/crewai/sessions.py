"""CrewAI with a blocking approval hook, and with a conversation that the caller keeps."""

import json
from uuid import uuid4

from crewai import Agent
from crewai.hooks import (
    ToolCallHookContext,
    register_before_tool_call_hook,
    unregister_before_tool_call_hook,
)
from crewai.lite_agent_output import LiteAgentOutput
from crewai.utilities.string_utils import sanitize_tool_name

from arena.adapter import Answer, Pending, Task, Usage
from frameworks.shared.typed import model_class

from . import adapter


def run(task: Task) -> Answer:
    # A hook is told the name that the model saw, which CrewAI may have rewritten.
    gated = {sanitize_tool_name(tool.name): tool.name for tool in task.tools if tool.approval}

    def approve(context: ToolCallHookContext) -> bool | None:
        name = gated.get(context.tool_name)
        if name is None:
            return None
        decision = task.ask(Pending(uuid4().hex, name, context.tool_input))
        if decision.arguments is not None:
            context.tool_input.clear()
            context.tool_input.update(decision.arguments)
        return None if decision.approve else False

    agent = adapter.build(task)
    register_before_tool_call_hook(approve)
    try:
        return converse(agent, task) if "conversation" in task.needs else adapter.run(agent, task)
    finally:
        unregister_before_tool_call_hook(approve)


def converse(agent: Agent, task: Task) -> Answer:
    """A crew takes no earlier turns; an agent on its own takes them as a list of messages."""
    path = task.state_dir / "messages.json"
    earlier = json.loads(path.read_text(encoding="utf-8")) if path.exists() else []
    output = agent.kickoff(
        [*earlier, {"role": "user", "content": task.message or task.input}],
        response_format=model_class(task.output_schema) if task.output_schema else None,
    )
    assert isinstance(output, LiteAgentOutput)  # A coroutine only inside an event loop.
    turns = [message for message in output.messages if message["role"] != "system"]
    path.write_text(json.dumps(turns), encoding="utf-8")
    counts = output.usage_metrics or {}
    usage = Usage(
        counts.get("prompt_tokens", 0),
        counts.get("completion_tokens", 0),
        counts.get("cached_prompt_tokens"),
    )
    return Answer(output.pydantic if task.output_schema else output.raw, usage)
