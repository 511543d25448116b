"""Agno with a database: confirmations, later turns and checkpoints."""

from typing import Any

from agno.agent import Agent
from agno.approval import approval
from agno.db.sqlite import SqliteDb
from agno.run import RunStatus
from agno.run.agent import RunOutput
from agno.tools import Function

from arena.adapter import Answer, Paused, Pending, Stopped, Task

from . import adapter


def run(task: Task) -> Answer | Paused:
    settings: dict[str, Any] = {}
    if "durability" in task.needs:
        settings["checkpoint"] = "tool-batch"
    agent = adapter.build(
        task,
        # Runs are stored under the agent's id, which is otherwise new in each process.
        id="assistant",
        db=SqliteDb(db_file=str(task.state_dir / "agno.db")),
        session_id=task.session,
        add_history_to_context="conversation" in task.needs or task.message is not None,
        **settings,
    )
    if task.tuned:
        for tool in agent.tools if isinstance(agent.tools, list) else ():
            if isinstance(tool, Function) and tool.requires_confirmation:
                approval(type="required")(tool)
    output = advance(agent, task)
    if not output.is_paused:
        return adapter.answer(output, task)
    return Paused(
        [
            Pending(requirement.id, call.tool_name or "", call.tool_args or {})
            for requirement in output.active_requirements
            if (call := requirement.tool_execution)
        ]
    )


def advance(agent: Agent, task: Task) -> RunOutput:
    options = adapter.run_options(task)
    last = agent.get_last_run_output(task.session) if task.resume else None
    if last is None:
        return adapter.finish(agent.run(task.message or task.input, **options), task)
    if task.decisions:
        if task.tuned:
            resolve_record(agent, last, task)
        decide(last, task)
        options["requirements"] = last.requirements
    elif task.message is None:
        if last.status in (RunStatus.paused, RunStatus.completed):
            return last
    elif last.status == RunStatus.running:
        options["input"] = task.message
    else:
        return adapter.finish(agent.run(task.message, **options), task)
    return adapter.finish(
        agent.continue_run(run_id=last.run_id, session_id=task.session, **options), task
    )


def resolve_record(agent: Agent, paused: RunOutput, task: Task) -> None:
    """One record covers a whole pause, so each call's own decision still goes by `decide`."""
    assert isinstance(agent.db, SqliteDb)
    calls = {each.id: each.tool_execution for each in paused.requirements or ()}
    call = calls[task.decisions[0].id]
    assert call and call.approval_id
    status = "approved" if any(each.approve for each in task.decisions) else "rejected"
    if not agent.db.update_approval(call.approval_id, expected_status="pending", status=status):
        raise Stopped("the approval is no longer pending")


def decide(paused: RunOutput, task: Task) -> None:
    decisions = {decision.id: decision for decision in task.decisions}
    for requirement in paused.requirements or ():
        decision = decisions.get(requirement.id)
        if decision is None:
            continue
        if not decision.approve:
            requirement.reject(decision.reason or None)
            continue
        if decision.arguments is not None and requirement.tool_execution:
            requirement.tool_execution.tool_args = decision.arguments
        requirement.confirm()  # type: ignore[no-untyped-call]
