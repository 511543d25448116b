"""An item's Agent Skills, and the calls by which a script reaches them."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from arena.scenario.feature import Feature
from arena.scenario.items import Item

LIST, USE, READ = "list_skills", "use_skill", "read_skill_file"
CALLS = {LIST: set(), USE: {"skill"}, READ: {"skill", "path"}}
"""Each with its arguments. The scripted model says them as the request's own tools allow."""

_DECLARED = {
    "skills": "offers SKILL.md files by description, and gives the body of the one chosen",
    "skill_files": "lets the model read the other files of a skill",
}
_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_PATH = re.compile(r"(\w[\w.-]*/)*\w[\w.-]*")


@dataclass(frozen=True, slots=True)
class SkillSpec:
    name: str
    description: str
    body: str
    files: dict[str, str] = field(default_factory=dict)
    """By their paths inside the skill's folder."""
    folded: bool = False
    """Write the description as a YAML block of several lines."""

    def contents(self) -> dict[str, str]:
        if self.folded:
            description = ">-\n  " + self.description.replace(". ", ".\n  ")
        elif re.fullmatch(r"[A-Za-z][\w .,{}-]* [\w.,{}-]+", self.description):
            description = self.description
        else:
            description = json.dumps(self.description, ensure_ascii=False)
        head = f"---\nname: {self.name}\ndescription: {description}\n---\n"
        return {**self.files, "SKILL.md": f"{head}\n{self.body}\n"}

    def problems(self) -> list[str]:
        found = [
            f"the skill file {path!r} must be a plain path inside its folder"
            for path in self.files
            if not _PATH.fullmatch(path)
        ]
        if "SKILL.md" in self.files:
            found.append(f"the skill {self.name!r} has SKILL.md in `files`; put its text in `body`")
        if not _NAME.fullmatch(self.name) or len(self.name) > 64:
            found.append(f"the skill name {self.name!r} must be up to 64 of a-z, 0-9 and hyphens")
        if not self.description.strip() or "\n" in self.description:
            found.append(f"the skill {self.name!r} needs a description of one line")
        return found


class Skills(Feature, key="skills"):
    declared, is_list, written_after = _DECLARED, True, "tags"
    sides, apart = ("skill*",), ("mcp", "team")
    filled = r"skills\[\d+\]\.(description|body|files\..*)"

    skills: tuple[SkillSpec, ...]

    @property
    def calls(self) -> Collection[str]:
        return CALLS

    def needs(self, item: Item) -> Mapping[str, object]:
        return {"skills": True, "skill_files": READ in item.called}

    def problems(self, item: Item) -> Iterator[str]:
        for skill in self.skills:
            yield from skill.problems()
        if len({skill.name for skill in self.skills}) < len(self.skills):
            yield "two skills have one name; rename one"
        for name in filter(item.tool, CALLS):
            yield f"`skills` does not go with a tool named {name}; rename the tool"
        for call in (call for step in item.steps for call in step.calls):
            texts = {key for key, value in (call.arguments or {}).items() if isinstance(value, str)}
            if call.name in CALLS and texts != CALLS[call.name]:
                yield f"{call.name} takes these texts as arguments: {sorted(CALLS[call.name])}"

    @classmethod
    def problems_without(cls, item: Item) -> Iterator[str]:
        if _DECLARED.keys() & item.needs:
            yield "it needs skills, but has none; add `skills`"

    def canary(self, item: Item, plain: Item) -> Item:
        return replace(plain, features=(Skills(self.skills[:1]),))
