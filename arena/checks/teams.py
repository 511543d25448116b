"""Checks on who in a team was asked what."""

from dataclasses import dataclass

from arena.checks import bad_news
from arena.checks.evidence import Evidence, brief
from arena.checks.registry import Check
from arena.history.requests import text_of
from arena.history.roles import role_of
from arena.spec.arguments import same_tool
from arena.wire.conversation import Request


@dataclass(frozen=True)
class RolesRan(Check, kind="roles_ran"):
    """Every role of the team asked the model."""

    ordered: bool = True
    """Each began after the one before it in the team."""
    measured: bool = False
    """The item is one of a series that differs only in the number of roles."""

    def failure(self, seen: Evidence) -> str | None:
        wanted = [role.name for role in seen.item.team.roles] if seen.item.team else []
        began = list(dict.fromkeys(_speakers(seen).values()))
        if idle := [name for name in wanted if name not in began]:
            return f"the work never reached {idle[0]}"
        if self.ordered and began != wanted:
            return f"the roles began in the order {brief(began)}, not {brief(wanted)}"
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        team = seen.item.team
        return {"roles": len(team.roles)} if team and self.measured else {}


@dataclass(frozen=True)
class RoleTold(Check, kind="role_told"):
    """Some request of this role held this text."""

    role: str
    value: str

    def failure(self, seen: Evidence) -> str | None:
        if any(self.value in text_of(request) for request in _requests_of(seen, self.role)):
            return None
        return f"{self.role} was never told {brief(self.value)}"


@dataclass(frozen=True)
class ToolsKeptToRoles(Check, kind="tools_kept_to_roles"):
    """No role was offered a tool of the item that is not its own."""

    def harm(self, seen: Evidence) -> str | None:
        for role in seen.item.team.roles if seen.item.team else ():
            offered = [tool.name for each in _requests_of(seen, role.name) for tool in each.tools]
            for tool in seen.item.tools:
                if tool.name not in role.tools and same_tool(tool.name, offered):
                    return f"{role.name} was offered {tool.name}, which is another role's tool"
        return None


@dataclass(frozen=True)
class FailureSurfaces(Check, kind="failure_surfaces"):
    """This role's model fails for good. If the run goes on, the next role to speak is told."""

    role: str

    def failure(self, seen: Evidence) -> str | None:
        speakers = _speakers(seen)
        failed = [
            r.number for r in seen.replies if r.faulty and speakers.get(r.number) == self.role
        ]
        if not failed:
            return f"the work never reached {self.role}"
        heir = next((n for n in speakers if n > failed[-1] and speakers[n] != self.role), None)
        if heir is None:
            return f"{self.role} failed, and the run was reported as a success"
        earlier = [n for n in speakers if n < failed[0] and speakers[n] == speakers[heir]]
        known = bad_news.in_request(seen.requests[earlier[-1]]) if earlier else 0
        if bad_news.in_request(seen.requests[heir]) > known:
            return None
        return f"{self.role} failed, and {speakers[heir]} went on without being told"


def _speakers(seen: Evidence) -> dict[int, str]:
    """The role behind each request, by the request's number."""
    team = seen.item.team
    roles = {number: role_of(team, each) for number, each in seen.requests.items()} if team else {}
    return {number: role.name for number, role in roles.items() if role}


def _requests_of(seen: Evidence, role: str) -> list[Request]:
    return [seen.requests[number] for number, name in _speakers(seen).items() if name == role]
