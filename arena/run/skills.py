"""An item's skills, as folders for the framework to find."""

from pathlib import Path

from arena.features.skills.keys import SkillSpec
from arena.scenario.placeholders import fill_random

FOLDER = "skills"


def write_skills(skills: tuple[SkillSpec, ...], state_dir: Path, seed: str) -> None:
    for skill in skills:
        for name, text in skill.contents().items():
            path = state_dir / FOLDER / skill.name / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(fill_random(text, seed), encoding="utf-8")
