"""Skills from the project's `.claude/skills`."""

import shutil

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.skills
    shutil.copytree(task.skills, task.state_dir / ".claude" / "skills", dirs_exist_ok=True)
    options = adapter.build(task)
    options.setting_sources = ["project"]
    options.skills = sorted(folder.name for folder in task.skills.iterdir())
    options.tools = ["Skill", "Read"] if "skill_files" in task.needs else ["Skill"]
    return await adapter.run(options, task)
