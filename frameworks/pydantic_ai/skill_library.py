"""Skills from a folder, through Pydantic AI Harness."""

from pydantic_ai import Agent
from pydantic_ai_harness import Skills

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.skills
    options = adapter.agent_options(task)
    options["capabilities"].append(Skills(task.skills))
    return await adapter.run(Agent(**options), task)
