"""Code in the Monty interpreter, through Pydantic AI Harness."""

from pydantic_ai import Agent
from pydantic_ai_harness import CodeMode

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    options, seconds = adapter.agent_options(task), task.code_seconds
    options["capabilities"].append(
        CodeMode(resource_limits={"max_duration_secs": seconds} if seconds else None)
    )
    return await adapter.run(Agent(**options), task)
