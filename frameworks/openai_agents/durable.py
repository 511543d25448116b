"""Each stretch of a run, up to an answer or a pause, is a DBOS workflow on SQLite."""

import asyncio
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

from agents import Agent, RunConfig
from dbos import DBOS, SetWorkflowID
from dbos_openai_agents import DBOSRunner  # type: ignore[import-untyped]

from arena.adapter import Answer, Decision, Paused, Task

from .approvals import decided, pending
from .runs import answer, run_options

POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Stretch:
    """What DBOS keeps of a result, which itself cannot be pickled."""

    ending: Answer | Paused
    history: list[Any]
    state: str


async def converse(agent: Agent[Any], task: Task, config: RunConfig) -> Answer | Paused:
    # DBOS takes over its event loop's executor and shuts it down, so it gets a loop of its own.
    return await asyncio.to_thread(asyncio.run, _with_dbos(agent, task, config))


async def _with_dbos(agent: Agent[Any], task: Task, config: RunConfig) -> Answer | Paused:
    DBOS(
        config={
            "name": "arena",
            "system_database_url": f"sqlite:///{task.state_dir / 'dbos.sqlite'}",
            # Under a shared id, launching would take over a workflow that a live process runs.
            "executor_id": uuid4().hex,
            # The default is a hash of every workflow registered, in this task or an earlier one.
            "application_version": "1",
        }
    )
    try:
        return await _leg(agent, task, config)
    finally:
        # The registry stays, since the add-on puts its model step there on import.
        await asyncio.to_thread(DBOS.destroy)


async def _leg(agent: Agent[Any], task: Task, config: RunConfig) -> Answer | Paused:
    @DBOS.workflow()
    async def stretch(start: Any, decisions: list[Decision], message: str | None) -> Stretch:
        if decisions or message is not None:
            start = await decided(agent, start, decisions)
        if message is not None:
            start.add_input(message)
        result = await DBOSRunner.run(agent, start, **run_options(task, config))
        if not result.interruptions:
            return Stretch(answer(result), result.to_input_list(), "")
        calls = [replace(call, id=f"{DBOS.workflow_id} {call.id}") for call in pending(result)]
        return Stretch(Paused(calls), result.to_input_list(), result.to_state().to_string())

    async def begin(
        workflow: str, start: Any, *decisions: Decision, message: str | None = None
    ) -> Stretch:
        with SetWorkflowID(workflow):
            await DBOS.start_workflow_async(stretch, start, list(decisions), message)
        return await _result(workflow)

    DBOS.launch()
    if task.decisions:
        paused = task.decisions[0].id.partition(" ")[0]
        decisions = (replace(each, id=each.id.partition(" ")[2]) for each in task.decisions)
        # DBOS runs a workflow of one id once, so a pause has one sequel.
        return (await begin(f"{paused}+", (await _result(paused)).state, *decisions)).ending

    if earlier := await DBOS.list_workflows_async(workflow_id_prefix=task.session):
        await DBOS.recover_workflows_async([earlier[-1].executor_id or ""])
        latest = await _result(earlier[-1].workflow_id)
    else:
        latest = await begin(task.session, task.input)
    if task.message is not None:
        workflow = f"{task.session}-{len(earlier)}"
        if isinstance(latest.ending, Paused):
            # Its history holds a call with no result, so the message waits in the RunState.
            latest = await begin(workflow, latest.state, message=task.message)
        else:
            turn = [*latest.history, {"role": "user", "content": task.message}]
            latest = await begin(workflow, turn)
    return latest.ending


async def _result(workflow: str) -> Stretch:
    handle: Any = await DBOS.retrieve_workflow_async(workflow)
    result: Stretch = await handle.get_result(polling_interval_sec=POLL_SECONDS)
    return result
