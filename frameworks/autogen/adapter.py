"""AutoGen AgentChat's `AssistantAgent`."""

from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import TaskResult, TaskRunner
from autogen_agentchat.messages import ModelClientStreamingChunkEvent
from autogen_core import CancellationToken
from autogen_core.tools import BaseTool

from arena.adapter import Answer, Task, Usage
from frameworks.shared.typed import model_class

from .models import model_client
from .tools import declare


def build(task: Task, *more_tools: BaseTool[Any, Any]) -> AssistantAgent:
    output = model_class(task.output_schema) if task.output_schema else None
    return AssistantAgent(
        "assistant",
        model_client(task.model),
        tools=[*(declare(tool, strict=output is not None) for tool in task.tools), *more_tools],
        system_message=task.system_prompt or None,
        output_content_type=output,
        max_tool_iterations=task.step_limit,
        reflect_on_tool_use=task.tuned or None,
        model_client_stream=task.model.stream,
    )


async def run(agent: AssistantAgent, task: Task) -> Answer:
    if not task.resume:
        await agent.on_reset(CancellationToken())
    return await complete(agent, task)


async def complete(runner: TaskRunner, task: Task) -> Answer:
    awaiting_text = "text_streaming" in task.needs
    async for event in runner.run_stream(task=task.message or task.input):
        if isinstance(event, TaskResult):
            messages = event.messages
        elif awaiting_text and isinstance(event, ModelClientStreamingChunkEvent):
            awaiting_text = False
            task.first_text()
    last: Any = messages[-1]
    counts = [message.models_usage for message in messages if message.models_usage]
    usage = Usage(
        sum(each.prompt_tokens for each in counts), sum(each.completion_tokens for each in counts)
    )
    return Answer(last.content, usage)
