"""Rules on how a run ends, as the termination conditions of a team of one."""

from collections.abc import Callable
from functools import reduce
from operator import and_, or_
from typing import Any

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.base import Team, TerminationCondition
from autogen_agentchat.conditions import FunctionCallTermination, TextMessageTermination
from autogen_agentchat.teams import RoundRobinGroupChat

from arena.adapter import Task
from frameworks.shared.policy import rules_of


def team_of_one(task: Task, agent_for: Callable[..., AssistantAgent], **options: Any) -> Team:
    terminal, required = rules_of(task, "terminal"), rules_of(task, "required")
    # Conditions are read between turns, so a turn must end with each round of calls.
    agent = agent_for(task, max_tool_iterations=1 if terminal else task.step_limit, **options)
    answered: TerminationCondition = TextMessageTermination(agent.name)
    ended = reduce(or_, map(FunctionCallTermination, terminal), answered)
    condition = reduce(and_, map(FunctionCallTermination, required), ended)
    return RoundRobinGroupChat([agent], termination_condition=condition, max_turns=task.step_limit)
