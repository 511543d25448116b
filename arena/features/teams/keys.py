"""An item's `team`. arena.adapter.team says what each style means."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from arena.errors import suggest


@dataclass(frozen=True, slots=True)
class RoleSpec:
    name: str
    description: str
    instructions: str
    tools: tuple[str, ...] = ()
    """Names of the item's tools."""


@dataclass(frozen=True, slots=True)
class TeamSpec:
    """The first role follows the script `main`, and each other role the script of its name.

    A scripted call that is named for a role delegates to it, with the argument `task`.
    """

    style: Literal["pipeline", "handoff", "agent_as_tool"]
    roles: tuple[RoleSpec, ...]

    def role(self, name: str) -> RoleSpec | None:
        return next((role for role in self.roles if role.name == name), None)

    def problems(self, tools: Collection[str], scripts: Collection[str]) -> Iterator[str]:
        if len(self.roles) < 2:
            yield "a team needs at least two roles; add one"
        for name, times in Counter([*tools, "main", *(role.name for role in self.roles)]).items():
            if times > 1 and self.role(name):
                yield f"the role name {name!r} is taken by a role, a tool or a script; rename it"
        for place, role in enumerate(self.roles):
            if not (role.name.isascii() and role.name.isalpha() and role.name.islower()):
                yield f"the role name {role.name!r} must be one lower-case word"
            if sum(role.instructions in other.instructions for other in self.roles) > 1:
                yield f"the instructions of {role.name!r} are part of another role's; reword them"
            if place and role.name not in scripts:
                yield f"the role {role.name!r} needs a script of that name beside 'main'; add it"
            for name in role.tools:
                if name not in tools:
                    cure = suggest(name, tools)
                    yield f"the role {role.name!r} has an unknown tool {name!r}; {cure}"
