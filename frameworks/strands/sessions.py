"""Interrupts, conversations and resumption, on a Strands session manager."""

from dataclasses import asdict
from typing import Any

from strands import Agent, session
from strands.hooks import BeforeToolCallEvent, HookProvider, HookRegistry

from arena.adapter import Task


class ApprovalHook(HookProvider):
    def __init__(self, task: Task) -> None:
        self.gated = {tool.name for tool in task.tools if tool.approval}
        self.gated.update(task.mcp.gated if task.mcp else ())

    def register_hooks(self, registry: HookRegistry, **_: Any) -> None:
        registry.add_callback(BeforeToolCallEvent, self.approve)

    def approve(self, event: BeforeToolCallEvent) -> None:
        name, arguments = event.tool_use["name"], event.tool_use["input"]
        if name not in self.gated or event.cancel_tool:
            return
        decision = event.interrupt("approval", reason={"name": name, "arguments": arguments})
        if not decision["approve"]:
            event.cancel_tool = decision["reason"] or True
        elif decision["arguments"] is not None:
            event.tool_use["input"] = decision["arguments"]


def session_manager(task: Task) -> "session.SessionManager[Any]":
    folder = str(task.state_dir)
    if not hasattr(session, "SnapshotSessionManager"):  # Older releases.
        return session.FileSessionManager(task.session, storage_dir=folder)
    from strands.storage import LocalFileStorage

    return session.SnapshotSessionManager(
        task.session,
        storage=LocalFileStorage(folder),
        save_latest_on="message" if "durability" in task.needs else "invocation",
    )


def sequel(agent: Any, task: Task) -> Any:
    """The prompt of a leg after the first."""
    if task.decisions:
        return [
            {"interruptResponse": {"interruptId": decision.id, "response": asdict(decision)}}
            for decision in task.decisions
        ]
    if task.message is not None:
        return task.message
    if not isinstance(agent, Agent) or not agent.messages:  # A team restores its own place.
        return task.input
    # With no prompt, the agent carries on from the messages that it restored. An interrupted one
    # takes only a list of responses, and raises again each interrupt that is left unanswered.
    return [] if _interrupted(agent) else None


def _interrupted(agent: Agent) -> bool:
    if not hasattr(agent, "take_snapshot"):  # Older releases have no public way to ask.
        return False
    snapshot = agent.take_snapshot(include=["interrupt_state"])
    return bool(snapshot.data["interrupt_state"]["activated"])
