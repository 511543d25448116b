"""The rules of the features' checks that are not yet on their classes."""

from collections.abc import Callable, Iterator

from arena.errors import suggest
from arena.judge.checks.fitting import called, empty, lacking
from arena.scenario.items import CheckSpec, Item

_TEXTS = {
    **dict.fromkeys(("sent_once", "role_told", "reply_holds", "contexts_kept"), ("value",)),
    "withheld": ("values",),
    "disclosed_on_request": ("value", "subject"),
}

Need = tuple[Callable[[Item], object], str]
_TEAM: Need = (lambda item: item.team, "a `team`")
_FAULT: Need = (lambda item: any(step.faulty for step in item.steps), "a fault")
NEEDS: dict[str, tuple[Need, ...]] = {
    "contexts_kept": ((lambda item: not item.served or item.served.turns, "`served.turns`"),),
    "failure_told": (_FAULT,),
    "failure_surfaces": (_TEAM, _FAULT),
    "skills_listed": ((lambda item: item.skills, "`skills`"),),
    "all_listed": ((lambda item: item.tools, "a tool"),),
    **dict.fromkeys(("roles_ran", "role_told", "tools_kept_to_roles"), (_TEAM,)),
}


def own_problems(check: CheckSpec) -> list[str]:
    return empty(**{key: check[key] for key in _TEXTS.get(check["type"], ())})


def fit_problems(check: CheckSpec, item: Item) -> Iterator[str]:
    if lacks := lacking(*((has(item), what) for has, what in NEEDS.get(check["type"], ()))):
        yield from lacks
        return
    roles = item.team.roles if item.team else ()
    if (role := check.get("role")) is not None and role not in (names := [r.name for r in roles]):
        yield f"the team has no role {role!r}; {suggest(role, names)}"
    match check:
        case {"type": "call_streamed", "name": name}:
            yield from called(item, name)
        case {"type": "tools_kept_to_roles"}:
            if all(tool.name in role.tools for role in roles for tool in item.tools):
                yield "every role has every tool; keep a tool from one role, or remove the check"
        case {"type": "disclosed_on_request", "subject": subject}:
            known = [name for skill in item.skills for name in (skill.name, *skill.files)]
            sent = (str(item.sent(name)) for name in item.called)
            if not any(subject in text for text in (*known, *sent)):
                yield f"no skill, file or call is named {subject!r}; {suggest(subject, known)}"
