"""What rests on a database: confirmations, later turns, checkpoints and a user's memories."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from agno.agent import Agent
from agno.approval import approval
from agno.db.sqlite import SqliteDb
from agno.memory import MemoryManager
from agno.run import RunStatus
from agno.team import Team
from agno.tools import Function

from arena.adapter import Answer, Decision, Memory, Stopped, Task

from .adapter import Output


def store(task: Task) -> dict[str, Any]:
    given: dict[str, Any] = {
        # Runs are stored under the agent's id, which is otherwise new in each process.
        "id": "assistant",
        "db": SqliteDb(db_file=str(task.state_dir / "agno.db")),
        "session_id": task.session,
        "add_history_to_context": "conversation" in task.needs or task.message is not None,
    }
    if "durability" in task.needs:
        given["checkpoint"] = "tool-batch"
    if task.memory:
        given |= {"user_id": task.memory.user, "update_memory_on_run": True}
    return given


def record_approvals(tools: Iterable[Function], task: Task) -> None:
    for tool in tools:
        if "approval-record" in task.settings and tool.requires_confirmation:
            approval(type="required")(tool)


def stands(agent: Agent | Team, last: Output, task: Task) -> bool:
    """After a kill, the stored run may have ended already, or still await its decision."""
    if task.decisions or task.message is not None:
        return False
    if last.is_paused and "approval-record" in task.settings:
        # Once its record is resolved, `continue_run` takes the decision from there.
        assert isinstance(agent.db, SqliteDb)
        pending, _ = agent.db.get_approvals(run_id=last.run_id, status="pending")
        return bool(pending)
    return last.is_paused or last.status == RunStatus.completed


def continuation(agent: Agent | Team, last: Output, task: Task) -> dict[str, Any] | None:
    """The arguments for `continue_run`, unless the message starts a run of its own."""
    options: dict[str, Any] = {"run_id": last.run_id, "session_id": task.session}
    decisions = task.decisions
    if "approval-record" in task.settings and decisions:
        resolve_record(agent, last, task)
    elif "approval-record" in task.settings and last.is_paused and task.message is None:
        decisions = recorded(agent, last)
    if decisions:
        decide(last, decisions)
        return options | {"requirements": last.requirements}
    if task.message is None:
        return options
    return options | {"input": task.message} if last.status == RunStatus.running else None


def resolve_record(agent: Agent | Team, paused: Output, task: Task) -> None:
    """One record covers a whole pause, so each call's own decision still goes by `decide`."""
    assert isinstance(agent.db, SqliteDb)
    calls = {each.id: each.tool_execution for each in paused.requirements or ()}
    if not (call := calls.get(task.decisions[0].id)):  # A team drops those that it has settled.
        raise Stopped("the approval is no longer pending")
    assert call.approval_id
    approved = any(each.approve for each in task.decisions)
    resolution: dict[str, Any] = {"status": "approved" if approved else "rejected"}
    if any(each.approve != approved or each.arguments is not None for each in task.decisions):
        # After a kill, the status alone would run every call as the model made it.
        resolution["resolution_data"] = {"decisions": [asdict(each) for each in task.decisions]}
    if not agent.db.update_approval(call.approval_id, expected_status="pending", **resolution):
        raise Stopped("the approval is no longer pending")


def recorded(agent: Agent | Team, paused: Output) -> tuple[Decision, ...]:
    """The decisions on this pause, if its record's status could not hold them."""
    assert isinstance(agent.db, SqliteDb)
    call = paused.active_requirements[0].tool_execution
    assert call and call.approval_id
    data = (agent.db.get_approval(call.approval_id) or {}).get("resolution_data") or {}
    return tuple(Decision(**each) for each in data.get("decisions", ()))


def decide(paused: Output, given: Iterable[Decision]) -> None:
    decisions = {decision.id: decision for decision in given}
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


def manage_memories(agent: Agent | Team, memory: Memory) -> Answer:
    manager = MemoryManager(db=agent.db)
    if memory.action == "erase":
        manager.clear_user_memories(memory.user)
        return Answer(None)
    return Answer([each.to_dict() for each in manager.get_user_memories(memory.user) or ()])
