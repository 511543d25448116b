"""Core's `ToolAgent` and its loop, where an intervention handler sees each call.

`AssistantAgent` runs its tools itself, out of a handler's sight. So the makers' cookbook puts a
gate here.
"""

from autogen_core import AgentId, InterventionHandler, SingleThreadedAgentRuntime
from autogen_core.models import LLMMessage, SystemMessage, UserMessage
from autogen_core.tool_agent import ToolAgent, tool_agent_caller_loop
from autogen_core.tools import Tool

from arena.adapter import Answer, Task

from .models import model_client
from .tools import declare


async def run_under(handler: InterventionHandler, task: Task) -> Answer:
    tools: list[Tool] = [declare(tool, strict=False) for tool in task.tools]
    runtime = SingleThreadedAgentRuntime(intervention_handlers=[handler])
    kind = await ToolAgent.register(runtime, "tools", lambda: ToolAgent("Runs tools.", tools))
    opening: list[LLMMessage] = [
        SystemMessage(content=task.system_prompt),
        UserMessage(content=task.input, source="user"),
    ]
    runtime.start()
    try:
        messages = await tool_agent_caller_loop(
            runtime, AgentId(kind, "default"), model_client(task.model), opening, tools
        )
    finally:
        await runtime.stop()
    return Answer(messages[-1].content)
