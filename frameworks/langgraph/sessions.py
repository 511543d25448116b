"""Approvals, conversations and crashes: one thread in a SQLite checkpointer."""

import json
from collections.abc import Sequence
from typing import Any

from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command, Interrupt

from arena.adapter import Answer, Decision, Paused, Pending, Task

from . import adapter


def run(task: Task) -> Answer | Paused:
    meter = UsageMetadataCallbackHandler()
    config: RunnableConfig = {"configurable": {"thread_id": task.session}, "callbacks": [meter]}
    with SqliteSaver.from_conn_string(str(task.state_dir / "checkpoints.db")) as saver:
        agent = adapter.build(task, middleware(task), saver)
        graph_input: Any
        if task.decisions:
            graph_input = resume(task.decisions)
        elif task.message is not None:
            graph_input = adapter.user_turn(task.message)
        elif task.resume and saver.get_tuple(config):
            graph_input = None
        else:
            graph_input = adapter.user_turn(task.input)
        durability = "sync" if task.tuned else None
        state = adapter.invoke(agent, task, graph_input, config=config, durability=durability)
    if interrupts := state.get("__interrupt__"):
        return Paused([call for interrupt in interrupts for call in pending(interrupt)])
    return adapter.answer(state, task, meter)


def middleware(task: Task) -> list[adapter.Middleware]:
    chosen: list[adapter.Middleware] = []
    if gated := [tool.name for tool in task.tools if tool.approval]:
        chosen.append(HumanInTheLoopMiddleware(dict.fromkeys(gated, True)))
    if task.tuned:
        from deepagents.middleware.patch_tool_calls import PatchToolCallsMiddleware

        chosen.append(PatchToolCallsMiddleware())
    return chosen


def pending(interrupt: Interrupt) -> list[Pending]:
    """One interrupt holds a turn's gated calls, known by position. An edit must name its tool."""
    return [
        Pending(json.dumps([interrupt.id, place, action["name"]]), action["name"], action["args"])
        for place, action in enumerate(interrupt.value["action_requests"])
    ]


def resume(decisions: Sequence[Decision]) -> Command[Any]:
    replies: dict[str, dict[str, list[dict[str, Any]]]] = {}
    for decision in sorted(decisions, key=lambda decision: json.loads(decision.id)):
        interrupt_id, _, name = json.loads(decision.id)
        reply = replies.setdefault(interrupt_id, {"decisions": []})
        reply["decisions"].append(review(decision, name))
    return Command(resume=replies)


def review(decision: Decision, name: str) -> dict[str, Any]:
    if not decision.approve:
        return {"type": "reject", "message": decision.reason}
    if decision.arguments is None:
        return {"type": "approve"}
    return {"type": "edit", "edited_action": {"name": name, "args": decision.arguments}}
