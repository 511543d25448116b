"""Each user turn is a DBOS workflow on SQLite, which also waits for the approver."""

import asyncio
from dataclasses import astuple, replace
from typing import Any
from uuid import uuid4

from dbos import DBOS, SetWorkflowID
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, RunContext
from pydantic_ai.capabilities import HandleDeferredToolCalls
from pydantic_ai.durable_exec.dbos import DBOSDurability, resolve_external_event

from arena.adapter import Answer, Paused, Task, Usage

from .approvals import pending, results
from .runs import Outcome, ask

POLL_SECONDS = 0.05


class _Gate(HandleDeferredToolCalls[Any]):
    """Withdraws a request once it is decided, or it would be shown again after a crash."""

    async def handle_deferred_tool_calls(
        self, ctx: RunContext[Any], *, requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        decided = await super().handle_deferred_tool_calls(ctx, requests=requests)
        await DBOS.set_event_async("approval", None)
        return decided


def durability() -> list[Any]:
    return [DBOSDurability(), _Gate(handler=_publish)]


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
    async def turn(prompt: str, after: str | None) -> Outcome:
        history = (await _result(after)).messages if after else []
        return await ask(agent, prompt, task, message_history=history)

    async def start(number: int, prompt: str, after: str | None = None) -> str:
        with SetWorkflowID(f"{task.session}-{number}"):
            return (await DBOS.start_workflow_async(turn, prompt, after)).workflow_id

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

    workflows = [each.workflow_id for each in turns] or [await start(0, task.input)]
    if task.message is not None:
        workflows.append(await start(len(workflows), task.message, after=workflows[-1]))
    # A message waits for the turn before it, which may itself wait for the approver.
    for workflow in workflows:
        if pause := await _next_pause(workflow, answered=token):
            return pause
    answers = [(await _result(each)).answer for each in workflows]
    # One leg may finish several turns, so its count is that of them all.
    counts = (astuple(each.usage) for each in answers if each.usage)
    return replace(answers[-1], usage=Usage(*map(sum, zip(*counts, strict=True))))


async def _publish(ctx: RunContext[Any], requests: DeferredToolRequests, token: str) -> None:
    await DBOS.set_event_async("approval", (token, pending(requests)))


async def _next_pause(workflow: str, answered: str | None) -> Paused | None:
    """None once the workflow has ended."""
    while (status := await DBOS.get_workflow_status_async(workflow)) and status.status in (
        "ENQUEUED",
        "PENDING",
    ):
        asked = await DBOS.get_event_async(workflow, "approval", timeout_seconds=0)
        if asked and asked[0] != answered and status.status == "PENDING":
            token, calls = asked
            # Not always this process: a rival that got the same decision may have the workflow.
            address = f"{status.executor_id} {token}"
            return Paused([replace(call, id=f"{address} {call.id}") for call in calls])
        await asyncio.sleep(POLL_SECONDS)
    return None


async def _result(workflow: str) -> Outcome:
    handle: Any = await DBOS.retrieve_workflow_async(workflow)
    result: Outcome = await handle.get_result(polling_interval_sec=POLL_SECONDS)
    return result
