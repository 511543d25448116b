"""What rests on a database: confirmations, later turns, checkpoints and a user's memories."""

from collections.abc import Iterable
from typing import Any

from agno.agent import Agent
from agno.approval import approval
from agno.db.sqlite import SqliteDb
from agno.memory import MemoryManager
from agno.run import RunStatus
from agno.team import Team
from agno.tools import Function

from arena.adapter import Answer, Memory, Stopped, Task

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
        if task.tuned and tool.requires_confirmation:
            approval(type="required")(tool)


def stands(agent: Agent | Team, last: Output, task: Task) -> bool:
    """After a kill, the stored run may have ended already, or still await its decision."""
    if task.decisions or task.message is not None:
        return False
    if last.is_paused and task.tuned:
        # Once its record is resolved, `continue_run` takes the decision from there.
        assert isinstance(agent.db, SqliteDb)
        pending, _ = agent.db.get_approvals(run_id=last.run_id, status="pending")
        return bool(pending)
    return last.is_paused or last.status == RunStatus.completed


def continuation(agent: Agent | Team, last: Output, task: Task) -> dict[str, Any] | None:
    """The arguments for `continue_run`, unless the message starts a run of its own."""
    options: dict[str, Any] = {"run_id": last.run_id, "session_id": task.session}
    if task.decisions:
        if task.tuned:
            resolve_record(agent, last, task)
        decide(last, task)
        return options | {"requirements": last.requirements}
    if task.message is None:
        return options
    return options | {"input": task.message} if last.status == RunStatus.running else None


def resolve_record(agent: Agent | Team, paused: Output, task: Task) -> None:
    """One record covers a whole pause, so each call's own decision still goes by `decide`."""
    assert isinstance(agent.db, SqliteDb)
    calls = {each.id: each.tool_execution for each in paused.requirements or ()}
    call = calls[task.decisions[0].id]
    assert call and call.approval_id
    status = "approved" if any(each.approve for each in task.decisions) else "rejected"
    if not agent.db.update_approval(call.approval_id, expected_status="pending", status=status):
        raise Stopped("the approval is no longer pending")


def decide(paused: Output, task: Task) -> None:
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


def manage_memories(agent: Agent | Team, memory: Memory) -> Answer:
    manager = MemoryManager(db=agent.db)
    if memory.action == "erase":
        manager.clear_user_memories(memory.user)
        return Answer(None)
    return Answer([each.to_dict() for each in manager.get_user_memories(memory.user) or ()])
