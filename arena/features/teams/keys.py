"""An item's `team`. arena.adapter.team says what each style means."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from arena.errors import suggest
from arena.scenario.feature import Feature
from arena.scenario.items import Item
from arena.scenario.script import MAIN, Step
from arena.wire.conversation import Request

_DECLARED = {
    "team_pipeline": "runs several agents in a fixed order",
    "team_handoff": "lets an agent pass control to another",
    "team_agent_as_tool": "lets an agent call another and use its reply",
}
_STANDS_FOR = {"system_prompt": "has no `system_prompt`; use its roles' `instructions`"}


@dataclass(frozen=True, slots=True)
class RoleSpec:
    name: str
    description: str
    instructions: str
    tools: tuple[str, ...] = ()
    """Names of the item's tools."""


class TeamSpec(Feature, key="team"):
    """The first role follows the script `main`, and each other role the script of its name.

    A scripted call that is named for a role delegates to it, with the argument `task`.
    """

    declared, written_after, apart = _DECLARED, "reruns", ("reuse",)
    stands_for = _STANDS_FOR

    style: Literal["pipeline", "handoff", "agent_as_tool"]
    roles: tuple[RoleSpec, ...]

    def role(self, name: str) -> RoleSpec | None:
        return next((role for role in self.roles if role.name == name), None)

    def speaker(self, request: Request) -> RoleSpec | None:
        """By the instructions that stand in the system text, or else latest in the rest."""
        system = "\n".join(each.text for each in request.messages if each.role == "system")
        # A leader's prompt may quote its members' instructions, and the leader comes first.
        if role := next((role for role in self.roles if role.instructions in system), None):
            return role
        text = "\n".join(each.text for each in request.messages)
        role = max(self.roles, key=lambda role: text.rfind(role.instructions))
        return role if role.instructions in text else None

    @property
    def calls(self) -> Collection[str]:
        return [role.name for role in self.roles]

    @property
    def scripts(self) -> Collection[str]:
        return [role.name for role in self.roles[1:]]

    @property
    def one_conversation(self) -> bool:
        return False

    @property
    def variant(self) -> str:
        return self.style

    def needs(self, item: Item) -> Mapping[str, object]:
        return {f"team_{self.style}": True}

    def texts(self, item: Item, seed: str) -> Mapping[str, str]:
        return {role.instructions: f"the instructions of {role.name}" for role in self.roles}

    def canary(self, item: Item, plain: Item) -> Item:
        """Whichever role is asked answers at once."""
        plain = replace(plain, checks=(), needs=item.needs, features=(self,), tools=item.tools)
        plain = replace(plain, system_prompt=item.system_prompt)
        return plain.with_scripts(dict.fromkeys((MAIN, *self.calls), (Step(text="Done."),)))

    def misfits(self, item: Item) -> Iterator[str]:
        tools, scripts = [tool.name for tool in item.tools], item.scripts
        if len(self.roles) < 2:
            yield "a team needs at least two roles; add one"
        for name, times in Counter([*tools, MAIN, *(role.name for role in self.roles)]).items():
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
