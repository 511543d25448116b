"""Teams that Strands orchestrates: a `Swarm`, or a `Graph` whose edges form a chain."""

from itertools import pairwise
from typing import Any

from strands import Agent
from strands.multiagent import GraphBuilder, Status, Swarm, SwarmResult
from strands.multiagent.graph import Graph

from arena.adapter import Answer, Paused, Stopped, Task, Team

from .runs import paused, usage, value
from .tools import CALLER


def orchestrator(team: Team, agents: list[Agent], session_manager: Any = None) -> Swarm | Graph:
    if team.style == "handoff":
        return Swarm(agents, session_manager=session_manager)
    builder = GraphBuilder().set_session_manager(session_manager)
    for before, after in pairwise([builder.add_node(agent) for agent in agents]):
        builder.add_edge(before, after)
    return builder.build()


async def orchestrate(team: Swarm | Graph, prompt: Any, task: Task) -> Answer | Paused:
    state = {CALLER: task.context}
    try:
        result = await team.invoke_async(prompt, state, limits={"turns": task.step_limit})
    except TypeError:
        # A team restores itself only once it is invoked, so it cannot be asked first whether it is
        # interrupted. If it is, it refuses a task, and raises again what is left unanswered.
        killed = task.resume and not task.decisions and task.message is None
        if not (killed and team.serialize_state()["status"] == Status.INTERRUPTED.value):
            raise
        result = await team.invoke_async([], state, limits={"turns": task.step_limit})
    if result.status is Status.INTERRUPTED:
        return paused(result.interrupts)
    if result.status is not Status.COMPLETED:
        raise Stopped(f"status {result.status.value}: {result}")
    ran = result.node_history if isinstance(result, SwarmResult) else result.execution_order
    last = result.results[ran[-1].node_id].get_agent_results()[-1]
    return Answer(value(last, task), usage(result.accumulated_usage))
