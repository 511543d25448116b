"""Deferred tool requests as an approver sees them, and decisions as Pydantic AI takes them."""

import asyncio
from collections.abc import Iterable
from typing import Any

from pydantic_ai import DeferredToolRequests, DeferredToolResults, ToolApproved, ToolDenied

from arena.adapter import Decision, Pending, Task, Unsupported


def pending(requests: DeferredToolRequests) -> list[Pending]:
    return [
        Pending(call.tool_call_id, call.tool_name, call.args_as_dict())
        for call in requests.approvals
    ]


def results(decisions: Iterable[Decision]) -> DeferredToolResults:
    return DeferredToolResults(approvals={each.id: _result(each) for each in decisions})


def inline_gate(task: Task) -> Any:
    """A run inside another cannot end in a pause, so it waits for the approver."""
    from pydantic_ai.capabilities import HandleDeferredToolCalls

    if "durable_approval" in task.needs:
        raise Unsupported(
            "a nested run cannot hand its pause to the run around it, and without a durable engine "
            "HandleDeferredToolCalls waits in the process (capabilities.deferred_tool_handler)"
        )

    async def decide(ctx: Any, requests: DeferredToolRequests) -> DeferredToolResults:
        return results([await asyncio.to_thread(task.ask, call) for call in pending(requests)])

    return HandleDeferredToolCalls(handler=decide)


def _result(decision: Decision) -> ToolApproved | ToolDenied:
    if decision.approve:
        return ToolApproved(override_args=decision.arguments)
    return ToolDenied(decision.reason) if decision.reason else ToolDenied()
