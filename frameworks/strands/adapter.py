"""Strands Agents: one Agent, invoked once."""

from typing import Any

from strands import Agent
from strands.agent import AgentResult
from strands.types import event_loop

from arena.adapter import Answer, Stopped, Task, Usage
from frameworks.shared.typed import model_class

from .model import model_for
from .tools import CALLER, declare

# The model's own reasons, which Strands only passes on. Any other says that it ended the run.
FINISHED = ("end_turn", "stop_sequence", "tool_use", "content_filtered", "refusal")


def build(task: Task, *more_tools: Any, **options: Any) -> Agent:
    if task.tuned:
        options["retry_strategy"] = None
    return Agent(
        model=model_for(task),
        system_prompt=task.system_prompt,
        tools=[*map(declare, task.tools), *more_tools],
        structured_output_model=model_class(task.output_schema) if task.output_schema else None,
        callback_handler=None,
        **options,
    )


async def run(agent: Agent, task: Task) -> Answer:
    return answer(await invoke(agent, task.input, task), task)


async def invoke(agent: Agent, prompt: Any, task: Task) -> AgentResult:
    awaiting_text = "text_streaming" in task.needs
    async for event in agent.stream_async(
        prompt, invocation_state={CALLER: task.context}, limits={"turns": task.step_limit}
    ):
        if awaiting_text and event.get("data"):
            awaiting_text = False
            task.first_text()
    result: AgentResult = event["result"]
    return result


def answer(result: AgentResult, task: Task) -> Answer:
    if result.stop_reason not in FINISHED:
        raise Stopped(f"stop_reason {result.stop_reason}")
    value = result.structured_output if task.output_schema else str(result)
    return Answer(value, usage(result.metrics.accumulated_usage))


def usage(used: event_loop.Usage) -> Usage:
    # Only the total includes cached tokens on every provider.
    prompt_tokens = used["totalTokens"] - used["outputTokens"]
    return Usage(prompt_tokens, used["outputTokens"], used.get("cacheReadInputTokens", 0))
