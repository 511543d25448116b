"""Skills from the project's `.claude/skills`."""

import shutil

from claude_agent_sdk import ClaudeAgentOptions

from arena.adapter import Task

from .tools import add_built_in


def add_skills(options: ClaudeAgentOptions, task: Task) -> None:
    assert task.skills
    shutil.copytree(task.skills, f"{options.cwd}/.claude/skills", dirs_exist_ok=True)
    options.setting_sources = ["project"]
    options.skills = sorted(folder.name for folder in task.skills.iterdir())
    add_built_in(options, "Skill")
    if "skill_files" in task.needs:
        add_built_in(options, "Read")
