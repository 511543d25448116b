"""Skills from a folder, through a context provider."""

from pathlib import Path

from agent_framework import SkillsProvider


def skills(folder: Path) -> SkillsProvider:
    return SkillsProvider.from_paths(
        folder, disable_load_skill_approval=True, disable_read_skill_resource_approval=True
    )
