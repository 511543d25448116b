"""Skills from a folder, as a toolset."""

from google.adk.skills import load_skills_from_dir
from google.adk.tools.skill_toolset import SkillDiscoveryMode, SkillToolset

from arena.adapter import Task


def skills(task: Task) -> SkillToolset:
    assert task.skills
    mode = SkillDiscoveryMode.EAGER if task.tuned else SkillDiscoveryMode.LAZY
    return SkillToolset(load_skills_from_dir(task.skills), discovery_mode=mode)
