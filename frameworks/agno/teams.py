"""Teams in Agno: a `Workflow`, and a `Team` that routes or coordinates."""

from collections.abc import Iterator
from typing import Any

from agno.agent import Agent
from agno.metrics import RunMetrics
from agno.run import RunStatus
from agno.run.agent import RunOutput
from agno.run.team import TeamRunOutput
from agno.team import Team, TeamMode
from agno.workflow import Step, Workflow

from arena.adapter import Answer, Role, Stopped, Task

from .adapter import connect, declare, usage


def run(task: Task) -> Answer:
    assert task.team
    first, *others = roles = task.team.roles
    if task.team.style == "pipeline":
        return run_workflow(task, roles)
    if task.team.style == "agent_as_tool":
        members: list[Agent | Team] = [Agent(**settings(role, task)) for role in others]
        team = Team(members=members, mode=TeamMode.coordinate, **settings(first, task))
    else:
        taker: Agent | Team = Agent(**settings(roles[-1], task))
        for role in reversed(roles[:-1]):
            taker = team = Team(members=[taker], mode=TeamMode.route, **settings(role, task))
    output = team.run(task.input, dependencies=task.context)
    if output.status != RunStatus.completed:
        raise Stopped(f"{output.status}: {output.content}")
    return Answer(output.content, usage(sum(spent(output), RunMetrics()), task))


def run_workflow(task: Task, roles: tuple[Role, ...]) -> Answer:
    steps: list[Any] = [Step(role.name, Agent(**settings(role, task))) for role in roles]
    output = Workflow(steps=steps, telemetry=False).run(task.input, dependencies=task.context)
    if output.status != RunStatus.completed:
        raise Stopped(f"{output.status}: {output.content}")
    by_step = output.metrics.steps.values() if output.metrics else ()
    total = sum((step.metrics for step in by_step if step.metrics), RunMetrics())
    return Answer(output.content, usage(total, task))


def settings(role: Role, task: Task) -> dict[str, Any]:
    return {
        "name": role.name,
        "role": role.description,
        "instructions": role.instructions,
        "model": connect(task.model, task),
        "tools": [declare(each) for each in role.tools],
        "telemetry": False,
    }


def spent(output: TeamRunOutput | RunOutput) -> Iterator[RunMetrics]:
    """A team's own metrics are its leader's alone."""
    if output.metrics:
        yield output.metrics
    if isinstance(output, TeamRunOutput):
        for member in output.member_responses:
            yield from spent(member)
