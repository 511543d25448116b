"""Skills from a folder, through a plugin."""

from strands import AgentSkills

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.skills
    readers = []
    if "skill_files" in task.needs:
        from strands.vended_tools.read import read

        readers.append(read)
    agent = adapter.build(task, *readers, plugins=[AgentSkills(task.skills)])
    return await adapter.run(agent, task)
