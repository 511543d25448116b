"""Teams in CrewAI: a sequential crew, and an agent that may delegate to its coworkers."""

from dataclasses import replace

from crewai import Agent, Crew
from crewai import Task as CrewTask

from arena.adapter import Answer, Role, Task

from . import adapter


def run(task: Task) -> Answer:
    assert task.team
    delegating = task.team.style == "agent_as_tool"
    leader = task.team.roles[0]
    shared = None if task.tuned else adapter.connect(task.model)

    def agent(role: Role) -> Agent:
        return adapter.build(
            replace(task, system_prompt=role.instructions, tools=role.tools),
            role=role.name,
            goal=role.description,
            llm=shared,
            allow_delegation=delegating and role is leader,
        )

    agents = [agent(role) for role in task.team.roles]
    assignments = [
        CrewTask(description=task.input, expected_output="The answer.", agent=each)
        for each in (agents[:1] if delegating else agents)
    ]
    return adapter.kickoff(
        Crew(agents=[*agents], tasks=assignments, stream=task.model.stream), task
    )
