"""Whose script, and whose requests, are which. An item with no team has one of each."""

from arena.features.teams.driver import TeamDriver
from arena.features.teams.keys import TeamSpec
from arena.judge.evidence import Evidence
from arena.model.scripted import Voice
from arena.scenario.items import Item
from arena.scenario.script import MAIN
from arena.wire.conversation import Request


def role_of(item: Item, script: str) -> str | None:
    if (team := TeamSpec.find(item)) is None:
        return None
    return team.roles[0].name if script == MAIN else script


def speaker(item: Item, request: Request) -> str | None:
    team = TeamSpec.find(item)
    role = team and team.speaker(request)
    return role.name if role else None


def requests_of(seen: Evidence, role: str | None) -> dict[int, Request]:
    """By number."""
    return {n: each for n, each in seen.requests.items() if speaker(seen.item, each) == role}


def may_answer(item: Item, script: str) -> bool:
    """Whether the run may end on this script's last word."""
    team = TeamSpec.find(item)
    if team is None or team.style == "handoff":
        return True
    return script == (team.roles[-1].name if team.style == "pipeline" else MAIN)


def voices(item: Item) -> list[Voice]:
    """What spells a delegation as the framework's own tool wants it."""
    if (team := TeamSpec.find(item)) is None:
        return []
    driver = TeamDriver.__new__(TeamDriver)  # As a voice, it needs no running trial.
    driver.keys, driver.item = team, item
    return [driver]
