"""AutoGen AgentChat: one `AssistantAgent`, to which each feature of the task adds its part."""

from contextlib import AsyncExitStack
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import TaskResult, Team
from autogen_agentchat.messages import ModelClientStreamingChunkEvent
from autogen_core import CancellationToken

from arena.adapter import Answer, Stopped, Task, Usage
from frameworks.shared.typed import model_class

from .models import model_client
from .tools import declare

Built = tuple[AssistantAgent | Team, AsyncExitStack]
"""The agent, and what is to be closed after its run."""


async def build(task: Task) -> Built:
    opened = AsyncExitStack()
    options: dict[str, Any] = {}
    if task.tracing:
        from .traced import export_spans

        export_spans(task)
    if task.mcp:
        from .mcp_tools import workbench

        options["workbench"] = await opened.enter_async_context(workbench(task))
    if task.memory:
        from .remembering import memory

        options["memory"] = [await opened.enter_async_context(memory(task))]
    if any(need.startswith("code_") for need in task.needs):
        from .executor import code_tool

        options["more_tools"] = [await opened.enter_async_context(code_tool(task))]
    if task.compaction:
        from .history import window

        options["model_context"] = window(task)
    runner: AssistantAgent | Team
    if task.team:
        from .teams import assemble

        runner = assemble(task, agent_for)
    elif task.rules:
        from .governance import team_of_one

        runner = team_of_one(task, agent_for, **options)
    else:
        runner = agent_for(task, reflect_on_tool_use=task.tuned or None, **options)
    if "conversation" in task.needs:
        from .sessions import kept

        await opened.enter_async_context(kept(runner, task))
    return runner, opened


def agent_for(
    task: Task, name: str = "assistant", more_tools: Any = (), **options: Any
) -> AssistantAgent:
    output = model_class(task.output_schema) if task.output_schema else None
    serial = bool(task.team and (more_tools or options.get("handoffs")))
    return AssistantAgent(
        name,
        model_client(task.model, late_system=task.memory is not None, serial=serial),
        tools=[*(declare(tool, strict=output is not None) for tool in task.tools), *more_tools],
        system_message=task.system_prompt or None,
        output_content_type=output,
        model_client_stream=task.model.stream,
        **{"max_tool_iterations": task.step_limit, **options},
    )


async def run(built: Built, task: Task) -> Answer:
    (runner, opened), token = built, CancellationToken()
    async with opened:
        if task.memory and task.memory.action == "erase":
            return Answer(None)
        if "agent_reuse" in task.needs and isinstance(runner, AssistantAgent):
            await runner.on_reset(token)
        awaiting_text = "text_streaming" in task.needs
        with task.on_cancel(token.cancel):
            events = runner.run_stream(task=task.message or task.input, cancellation_token=token)
            async for event in events:
                if isinstance(event, TaskResult):
                    result = event
                elif awaiting_text and isinstance(event, ModelClientStreamingChunkEvent):
                    awaiting_text = False
                    task.first_text()
    return answer(result, task)


def answer(result: TaskResult, task: Task) -> Answer:
    if task.rules and (result.stop_reason or "").startswith("Maximum number of turns"):
        raise Stopped(result.stop_reason)
    last: Any = result.messages[-1]
    counts = [message.models_usage for message in result.messages if message.models_usage]
    usage = Usage(
        sum(each.prompt_tokens for each in counts), sum(each.completion_tokens for each in counts)
    )
    return Answer(last.content, usage)
