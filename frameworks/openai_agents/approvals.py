"""A run's interruptions as an approver sees them, and decisions as a `RunState` takes them."""

import json
from collections.abc import Iterable
from typing import Any

from agents import Agent, RunResult, RunResultStreaming, RunState

from arena.adapter import Decision, Pending


def pending(result: RunResult | RunResultStreaming) -> list[Pending]:
    return [
        Pending(item.call_id or "", item.name or "", json.loads(item.arguments or "{}"))
        for item in result.interruptions
    ]


async def decided(agent: Agent[Any], stored: str, decisions: Iterable[Decision]) -> RunState[Any]:
    state = await RunState.from_string(agent, stored)
    by_id = {decision.id: decision for decision in decisions}
    for item in state.get_interruptions():
        if (decision := by_id.get(item.call_id or "")) is None:
            continue
        if decision.approve:
            state.approve(item)
        else:
            state.reject(item, rejection_message=decision.reason or None)
    return state
