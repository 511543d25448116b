"""Skills from a folder."""

from agno.skills import LocalSkills, Skills

from arena.adapter import Answer, Task

from . import adapter


def run(task: Task) -> Answer:
    skills = Skills(loaders=[LocalSkills(str(task.skills))])
    return adapter.run(adapter.build(task, skills=skills), task)
