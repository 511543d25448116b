"""Teams in Agno: a `Workflow`, and a `Team` that routes or coordinates."""

from dataclasses import replace
from typing import Any

from agno.agent import Agent
from agno.metrics import RunMetrics
from agno.run import RunStatus
from agno.team import Team, TeamMode
from agno.workflow import Step, Workflow

from arena.adapter import Answer, Role, Stopped, Task

from .adapter import settings, usage


def assemble(task: Task) -> Team | Workflow:
    assert task.team
    first, *others = roles = task.team.roles
    answering = first if task.team.style == "agent_as_tool" else roles[-1]

    def cast(role: Role) -> dict[str, Any]:
        schema = task.output_schema if role is answering else None
        own = replace(task, system_prompt=role.instructions, tools=role.tools, output_schema=schema)
        return settings(own) | {"id": role.name, "name": role.name, "role": role.description}

    if task.team.style == "pipeline":
        steps: list[Any] = [Step(role.name, Agent(**cast(role))) for role in roles]
        return Workflow(steps=steps, telemetry=False)
    if task.team.style == "agent_as_tool":
        members: list[Agent | Team] = [Agent(**cast(role)) for role in others]
        return Team(members=members, mode=TeamMode.coordinate, **cast(first))
    taker: Agent | Team = Agent(**cast(roles[-1]))
    for role in reversed(roles[:-1]):
        taker = team = Team(members=[taker], mode=TeamMode.route, **cast(role))
    return team


def run_workflow(workflow: Workflow, task: Task) -> Answer:
    if task.model.stream:
        *_, last = workflow.run(task.input, dependencies=task.context, stream=True)
        if not (output := getattr(last, "run_output", None)):
            raise Stopped(f"the stream ended with {last.event}")
    else:
        output = workflow.run(task.input, dependencies=task.context)
    if output.status != RunStatus.completed:
        raise Stopped(f"{output.status}: {output.content}")
    by_step = output.metrics.steps.values() if output.metrics else ()
    total = sum((step.metrics for step in by_step if step.metrics), RunMetrics())
    return Answer(output.content, usage(total, task))
