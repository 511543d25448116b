"""Teams in the Agents SDK: `handoffs`, and `Agent.as_tool`."""

from itertools import pairwise
from typing import Any

from agents import Agent

from arena.adapter import Team


def joined(agents: list[Agent[Any]], team: Team) -> Agent[Any]:
    for agent, role in zip(agents, team.roles, strict=True):
        agent.handoff_description = role.description
    first, *others = agents
    if team.style == "handoff":
        for giver, taker in pairwise(agents):
            giver.handoffs.append(taker)
    else:
        for each in others:
            delegate = each.clone(output_type=None, output_guardrails=[])
            first.tools.append(delegate.as_tool(each.name, each.handoff_description))
    return first
