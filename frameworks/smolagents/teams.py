"""The first role has the others as `managed_agents`."""

from typing import Any

from smolagents import MultiStepAgent  # type: ignore[import-untyped]

from arena.adapter import Answer, Role, Task

from .adapter import KINDS
from .models import connect
from .runs import complete
from .tools import declare


def run(task: Task) -> Answer:
    assert task.team
    first, *others = task.team.roles
    model = connect(task)

    def agent(role: Role, **options: Any) -> MultiStepAgent:
        return KINDS[task.variant](
            name=role.name,
            description=role.description,
            instructions=role.instructions,
            tools=[declare(tool) for tool in role.tools],
            model=model,
            max_steps=task.step_limit,
            stream_outputs=task.model.stream,
            **options,
        )

    manager = agent(first, managed_agents=[agent(role) for role in others])
    # Each agent counts only its own steps, and nothing totals a team's.
    return Answer(complete(manager, task).value)
