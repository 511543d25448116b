"""Each user turn is a DBOS workflow on SQLite, which also waits for the approver."""

import asyncio
from dataclasses import replace
from typing import Any
from uuid import uuid4

from dbos import DBOS, SetWorkflowID
from pydantic_ai import Agent, DeferredToolRequests, RunContext
from pydantic_ai.capabilities import HandleDeferredToolCalls
from pydantic_ai.durable_exec.dbos import DBOSDurability, resolve_external_event
from pydantic_ai.messages import ModelMessage

from arena.adapter import Answer, Paused, Task

from .approvals import pending, results
from .runs import Outcome, ask

POLL_SECONDS = 0.05


def durability() -> list[Any]:
    return [DBOSDurability(), HandleDeferredToolCalls(handler=_publish)]


async def run_workflow(agent: Agent[Any, Any], task: Task) -> Answer | Paused:
    # DBOS takes over its event loop's executor and shuts it down, so it gets a loop of its own.
    return await asyncio.to_thread(asyncio.run, _with_dbos(agent, task))


async def _with_dbos(agent: Agent[Any, Any], task: Task) -> Answer | Paused:
    DBOS(
        config={
            "name": "arena",
            # By default it follows the code, and a workflow of another version is never recovered.
            "application_version": "1",
            # Under a shared id, launching would take over a workflow that a live process runs.
            "executor_id": uuid4().hex,
            "system_database_url": f"sqlite:///{task.state_dir / 'dbos.sqlite'}",
            "notification_listener_polling_interval_sec": POLL_SECONDS,
        }
    )
    try:
        return await _leg(agent, task)
    finally:
        await asyncio.to_thread(DBOS.destroy, destroy_registry=True)


async def _leg(agent: Agent[Any, Any], task: Task) -> Answer | Paused:
    @DBOS.workflow()
    async def turn(prompt: str, history: list[ModelMessage]) -> Outcome:
        return await ask(agent, prompt, task, message_history=history)

    async def start(number: int, prompt: str, history: list[ModelMessage]) -> str:
        with SetWorkflowID(f"{task.session}-{number}"):
            return (await DBOS.start_workflow_async(turn, prompt, history)).workflow_id

    DBOS.launch()
    turns = await DBOS.list_workflows_async(workflow_id_prefix=task.session)
    token = None
    if task.decisions:
        # Of all who ask for the work of the executor that paused, DBOS gives it to one.
        executor, token, _ = task.decisions[0].id.split(" ", 2)
        await DBOS.recover_workflows_async([executor])
        decisions = (replace(each, id=each.id.split(" ", 2)[2]) for each in task.decisions)
        await resolve_external_event(token, results(decisions))
    elif turns and turns[-1].executor_id:
        await DBOS.recover_workflows_async([turns[-1].executor_id])

    workflow = turns[-1].workflow_id if turns else await start(0, task.input, [])
    if task.message is not None:
        earlier = await _result(workflow)
        workflow = await start(len(turns) or 1, task.message, earlier.messages)
    return await _answer_or_pause(workflow, answered=token)


async def _publish(ctx: RunContext[Any], requests: DeferredToolRequests, token: str) -> None:
    await DBOS.set_event_async("approval", (token, pending(requests)))


async def _answer_or_pause(workflow: str, answered: str | None) -> Answer | Paused:
    while (status := await DBOS.get_workflow_status_async(workflow)) and status.status in (
        "ENQUEUED",
        "PENDING",
    ):
        asked = await DBOS.get_event_async(workflow, "approval", timeout_seconds=0)
        if asked and asked[0] != answered:
            token, calls = asked
            address = f"{DBOS.executor_id} {token}"
            return Paused([replace(call, id=f"{address} {call.id}") for call in calls])
        await asyncio.sleep(POLL_SECONDS)
    return (await _result(workflow)).answer


async def _result(workflow: str) -> Outcome:
    handle: Any = await DBOS.retrieve_workflow_async(workflow)
    result: Outcome = await handle.get_result(polling_interval_sec=POLL_SECONDS)
    return result
