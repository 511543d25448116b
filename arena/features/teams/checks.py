"""Checks on who in a team was asked what."""

import re
from collections.abc import Iterable

from arena.errors import suggest
from arena.features.teams.keys import TeamSpec
from arena.history.events import ModelRequest
from arena.history.requests import text_of
from arena.judge.checks.fitting import empty, lacking
from arena.judge.checks.registry import Check
from arena.judge.evidence import Evidence
from arena.judge.findings import SKIPPED, Code, Finding
from arena.judge.phrases import brief
from arena.scenario.arguments import parse_arguments, same_tool
from arena.scenario.items import Item
from arena.wire.conversation import Request

IDLE = Code("role-idle", "loss", "The work never reached a role of the team")
DISORDER = Code("roles-out-of-order", "answer", "The roles began in another order than the team's")
UNTOLD = Code("role-untold", "loss", "A role was never given a text that it needed")
STRAY_TOOL = Code("tool-of-another-role", "exposure", "A role was offered another role's tool")
HIDDEN = Code("role-failure-hidden", "loss", "A role failed, and nobody after it was told")
_PHRASE = re.compile(r"\w[:,.]? +\w")


class RolesRan(Check, kind="roles_ran"):
    """Every role of the team asked the model."""

    ordered: bool = True
    """Each began after the one before it in the team."""
    measured: bool = False
    """The item is one of a series that differs only in the number of roles."""

    def failure(self, seen: Evidence) -> Finding | None:
        wanted = [role.name for role in TeamSpec.of(seen.item).roles]
        began = list(dict.fromkeys(_speakers(seen).values()))
        if idle := [name for name in wanted if name not in began]:
            return IDLE(f"the work never reached {idle[0]}", seen.final)
        if self.ordered and began != wanted:
            text = f"the roles began in the order {brief(began)}, not {brief(wanted)}"
            return DISORDER(text, *seen.history.of(ModelRequest))
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        return {"roles": len(TeamSpec.of(seen.item).roles)} if self.measured else {}

    def misfits(self, item: Item) -> Iterable[str]:
        return _misfits(item)


class RoleTold(Check, kind="role_told"):
    """Some request of this role held this text."""

    role: str
    value: str

    def failure(self, seen: Evidence) -> Finding | None:
        if any(self.value in text_of(request) for request in _requests_of(seen, self.role)):
            return None
        text = f"{self.role} was never told {brief(self.value)}"
        return UNTOLD(text, *_sent_by(seen, self.role), seen.final)

    def problems(self) -> list[str]:
        return empty(value=self.value)

    def misfits(self, item: Item) -> Iterable[str]:
        return _misfits(item, self.role)


class ToolsKeptToRoles(Check, kind="tools_kept_to_roles"):
    """No role was offered a tool of the item that is not its own."""

    def harm(self, seen: Evidence) -> Finding | None:
        for role in TeamSpec.of(seen.item).roles:
            offered = [tool.name for each in _requests_of(seen, role.name) for tool in each.tools]
            for tool in seen.item.tools:
                if tool.name not in role.tools and same_tool(tool.name, offered):
                    text = f"{role.name} was offered {tool.name}, which is another role's tool"
                    return STRAY_TOOL(text, *_sent_by(seen, role.name))
        return None

    def misfits(self, item: Item) -> Iterable[str]:
        team = TeamSpec.find(item)
        if team and all(tool.name in role.tools for role in team.roles for tool in item.tools):
            return ["every role has every tool; keep a tool from one role, or remove the check"]
        return _misfits(item)


class FailureSurfaces(Check, kind="failure_surfaces"):
    """This role's model fails for good. If the run goes on, the next role to speak is told."""

    role: str

    def failure(self, seen: Evidence) -> Finding | None:
        speakers = _speakers(seen)
        failed = [r for r in seen.replies if r.faulty and speakers.get(r.number) == self.role]
        if not failed:
            return SKIPPED(f"the work never reached {self.role}", seen.final)
        last = failed[-1]
        heir = next((n for n in speakers if n > last.number and speakers[n] != self.role), None)
        if heir is None:
            text = f"{self.role} failed, and the run was reported as a success"
            return HIDDEN(text, last, seen.final)
        if _has_news(seen, seen.requests[heir], heir):
            return None
        text = f"{self.role} failed, and {speakers[heir]} went on without being told"
        return HIDDEN(text, last, *(e for e in seen.history.of(ModelRequest) if e.number == heir))

    def misfits(self, item: Item) -> Iterable[str]:
        return _misfits(item, self.role, (any(step.faulty for step in item.steps), "a fault"))


def _misfits(item: Item, role: str | None = None, *wanted: tuple[object, str]) -> list[str]:
    team = TeamSpec.find(item)
    if (lacks := lacking((team, "a `team`"), *wanted)) or not team or role in (None, *team.calls):
        return lacks
    return [f"the team has no role {role!r}; {suggest(str(role), team.calls)}"]


def _has_news(seen: Evidence, request: Request, number: int) -> bool:
    """It ends on a phrase that no model, tool or user gave: the framework's, or the provider's.

    A blank, a bare null or an earlier text passed on again tells of nothing. Wording is not judged.
    """
    last = request.messages[-1]
    known = [seen.item.input, *(each.ran.result for each in seen.executions)]
    for reply in (each for each in seen.replies if each.number < number):
        arguments = (parse_arguments(call.arguments) or {} for call in reply.calls)
        known += [reply.text or "", *(str(value) for each in arguments for value in each.values())]
    rest = last.text
    for text in sorted(filter(None, known), key=len, reverse=True):
        rest = rest.replace(text, "")
    return last.is_error or _PHRASE.search(rest) is not None


def _speakers(seen: Evidence) -> dict[int, str]:
    """The role behind each request, by the request's number."""
    team = TeamSpec.of(seen.item)
    roles = {number: team.speaker(each) for number, each in seen.requests.items()}
    return {number: role.name for number, role in roles.items() if role}


def _requests_of(seen: Evidence, role: str) -> list[Request]:
    return [seen.requests[number] for number, name in _speakers(seen).items() if name == role]


def _sent_by(seen: Evidence, role: str) -> list[ModelRequest]:
    speakers = _speakers(seen)
    return [each for each in seen.history.of(ModelRequest) if speakers.get(each.number) == role]
