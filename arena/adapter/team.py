"""One task split over several roles."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from arena.adapter.tool import Tool


@dataclass(frozen=True)
class Role:
    name: str
    """One lower-case word, which every framework takes as an agent's or a tool's name."""
    description: str
    """What the other roles are told about it."""
    instructions: str
    """Its system prompt. The scripted model tells the roles apart by this text."""
    tools: tuple[Tool, ...] = ()


@dataclass(frozen=True)
class Team:
    """The first role gets `Task.input`, and `Task.system_prompt` is not used.

    `pipeline`: the roles run in order, each on what the one before it said; the last answers.
    `handoff`: each role may pass control to the next; the one that keeps it answers.
    `agent_as_tool`: the first role may call each of the others, gets their replies, and answers.
    """

    style: Literal["pipeline", "handoff", "agent_as_tool"]
    roles: tuple[Role, ...]

    @classmethod
    def from_json(cls, data: dict[str, Any], tools: tuple[Tool, ...]) -> Self:
        named = {tool.name: tool for tool in tools}
        roles = (
            Role(
                role["name"],
                role["description"],
                role["instructions"],
                tuple(named[name] for name in role["tools"]),
            )
            for role in data["roles"]
        )
        return cls(data["style"], tuple(roles))
