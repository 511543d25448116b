"""Skills from a folder, through a context provider."""

from agent_framework import SkillsProvider

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.skills
    provider = SkillsProvider.from_paths(
        task.skills, disable_load_skill_approval=True, disable_read_skill_resource_approval=True
    )
    return await adapter.run(adapter.build(task, context_providers=[provider]), task)
