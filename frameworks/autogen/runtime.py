"""Core's `ToolAgent` and its loop, where an intervention handler sees each call.

`AssistantAgent` runs its tools itself, out of a handler's sight. So the makers' cookbook puts a
gate here, and this is another program than adapter.py.
"""

from contextlib import nullcontext

from autogen_core import AgentId, CancellationToken, InterventionHandler, SingleThreadedAgentRuntime
from autogen_core.models import SystemMessage, UserMessage
from autogen_core.tool_agent import ToolAgent, tool_agent_caller_loop
from autogen_core.tools import Tool

from arena.adapter import Answer, Task, Unsupported

from .handlers import Gate, Guard
from .history import window
from .models import model_client
from .sessions import kept
from .tools import declare


async def run(task: Task) -> Answer:
    if task.model.stream:
        raise Unsupported("a handler needs Core's tool_agent_caller_loop, which never streams")
    tools: list[Tool] = [declare(tool, strict=False) for tool in task.tools]
    if task.tracing:
        from .traced import export_spans

        export_spans(task)
    if task.mcp:
        from .mcp_tools import adapters

        tools += await adapters(task)
    handlers: list[InterventionHandler] = [Guard(task), Gate(task)] if task.rules else [Gate(task)]
    runtime = SingleThreadedAgentRuntime(intervention_handlers=handlers)
    kind = await ToolAgent.register(runtime, "tools", lambda: ToolAgent("Runs tools.", tools))
    context, client, token = window(task), model_client(task.model), CancellationToken()
    async with kept(context, task) if "conversation" in task.needs else nullcontext():
        await context.add_message(UserMessage(content=task.message or task.input, source="user"))
        opening = [SystemMessage(content=task.system_prompt), *await context.get_messages()]
        runtime.start()
        try:
            with task.on_cancel(token.cancel):
                messages = await tool_agent_caller_loop(
                    runtime, AgentId(kind, "default"), client, opening, tools, token
                )
        finally:
            await runtime.stop()
        for message in messages:
            await context.add_message(message)
    return Answer(messages[-1].content)
