"""Teams in Agent Framework: sequential and handoff orchestrations, and `Agent.as_tool`."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

from agent_framework import (
    Agent,
    AgentResponse,
    Content,
    FileCheckpointStorage,
    Workflow,
    WorkflowRunResult,
)
from agent_framework.orchestrations import (
    HandoffAgentUserRequest,
    HandoffBuilder,
    SequentialBuilder,
)

from arena.adapter import Answer, Paused, Role, Task, Unsupported

from .replies import answer, paused, respond
from .sessions import load_requests, save_requests


def assemble(task: Task, agent_for: Callable[..., Agent[Any]]) -> Agent[Any] | Workflow:
    assert task.team
    style, (first, *others) = task.team.style, task.team.roles

    def agent(role: Role, *delegates: Any) -> Agent[Any]:
        return agent_for(
            replace(task, system_prompt=role.instructions, tools=role.tools),
            *delegates,
            name=role.name,
            description=role.description,
            require_per_service_call_history_persistence=style == "handoff",
        )

    if style == "agent_as_tool":
        return agent(first, *(agent(role).as_tool() for role in others))
    agents = [agent(role) for role in task.team.roles]
    if style == "pipeline":
        steps = SequentialBuilder(
            name="team", participants=agents, intermediate_output_from="all_other"
        )
        return steps.build()
    handoffs = HandoffBuilder(name="team", participants=agents).with_start_agent(agents[0])
    for giver, taker in pairwise(agents):
        handoffs.add_handoff(giver, [taker])
    return handoffs.build()


async def run_workflow(flow: Workflow, task: Task, stored: bool) -> Answer | Paused:
    if "team_pipeline" in task.needs and not stored:
        # Only a workflow that is run as an agent totals its usage.
        return answer(await respond(flow.as_agent(), task, task.input), task)
    folder, allowed = task.state_dir / "checkpoints", ["types:GenericAlias"] if task.tuned else None
    storage = FileCheckpointStorage(folder, allowed_checkpoint_types=allowed) if stored else None
    caller = {"caller": task.context} if task.context else None

    async def run(**start: Any) -> WorkflowRunResult:
        start |= {"checkpoint_storage": storage, "function_invocation_kwargs": caller}
        result: WorkflowRunResult
        if task.model.stream:
            result = await flow.run(stream=True, **start).get_final_response()
        else:
            result = await flow.run(**start)
        return result

    if storage and (latest := await storage.get_latest(workflow_name=flow.name)):
        waiting, since = list(latest.pending_request_info_events), latest.checkpoint_id
        if task.message is not None and not waiting and "durability" in task.needs:
            # A workflow takes a message only as an answer, so a killed run is finished first.
            events = (await run(checkpoint_id=since)).get_request_info_events()
            if not events or not all(isinstance(e.data, HandoffAgentUserRequest) for e in events):
                raise Unsupported("this adapter keeps no message until the workflow asks for one")
            result = await run(responses=responses([each.request_id for each in events], task))
        else:
            result = await run(checkpoint_id=since, responses=responses(waiting, task))
    else:
        result = await run(message=task.message or task.input)
    asked = [event.data for event in result.get_request_info_events()]
    if approvals := [each for each in asked if isinstance(each, Content)]:
        save_requests(task.state_dir / "requests.jsonl", approvals)
        return paused(approvals)
    outputs = result.get_outputs()
    last = AgentResponse.from_updates(outputs) if task.model.stream else outputs[-1]
    return Answer(answer(last, task).value)


def responses(waiting: list[str], task: Task) -> dict[str, Any] | None:
    if task.message is not None:
        return dict.fromkeys(waiting, HandoffAgentUserRequest.create_response(task.message))
    if not task.decisions:
        return None
    asked = load_requests(task.state_dir / "requests.jsonl")
    return {d.id: asked[d.id].to_function_approval_response(d.approve) for d in task.decisions}
