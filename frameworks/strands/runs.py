"""One invocation of an agent, and how it ended."""

from collections.abc import Iterable
from typing import Any

from strands import Agent
from strands.agent import AgentResult
from strands.types import event_loop

from arena.adapter import Answer, Paused, Pending, Stopped, Task, Usage

from .tools import CALLER

# The model's own reasons, which Strands only passes on. Any other says that it ended the run.
FINISHED = ("end_turn", "stop_sequence", "tool_use", "content_filtered", "refusal")


async def invoke(agent: Agent, prompt: Any, task: Task) -> AgentResult:
    awaiting_text = "text_streaming" in task.needs
    with task.on_cancel(lambda: agent.cancel()):  # Older releases have no such method.
        async for event in agent.stream_async(
            prompt, invocation_state={CALLER: task.context}, limits={"turns": task.step_limit}
        ):
            if awaiting_text and event.get("data"):
                awaiting_text = False
                task.first_text()
    result: AgentResult = event["result"]
    return result


def ending(result: AgentResult, task: Task) -> Answer | Paused:
    if result.stop_reason == "interrupt":
        return paused(result.interrupts or ())
    used = result.metrics.accumulated_usage
    if (task.team or task.compaction) and result.invocation_context:
        # It includes a delegate's and a summariser's, as `metrics` does not.
        used = result.invocation_context.usage
    return Answer(value(result, task), usage(used))


def paused(interrupts: Iterable[Any]) -> Paused:
    return Paused([Pending(each.id, **each.reason) for each in interrupts])


def value(result: AgentResult, task: Task) -> Any:
    if result.stop_reason not in FINISHED:
        raise Stopped(f"stop_reason {result.stop_reason}")
    return result.structured_output if task.output_schema else str(result)


def usage(used: event_loop.Usage) -> Usage:
    # Only the total includes cached tokens on every provider.
    prompt_tokens = used["totalTokens"] - used["outputTokens"]
    return Usage(prompt_tokens, used["outputTokens"], used.get("cacheReadInputTokens", 0))
