"""Deferred tool requests as an approver sees them, and decisions as Pydantic AI takes them."""

from collections.abc import Iterable

from pydantic_ai import DeferredToolRequests, DeferredToolResults, ToolApproved, ToolDenied

from arena.adapter import Decision, Pending


def pending(requests: DeferredToolRequests) -> list[Pending]:
    return [
        Pending(call.tool_call_id, call.tool_name, call.args_as_dict())
        for call in requests.approvals
    ]


def results(decisions: Iterable[Decision]) -> DeferredToolResults:
    return DeferredToolResults(approvals={each.id: _result(each) for each in decisions})


def _result(decision: Decision) -> ToolApproved | ToolDenied:
    if decision.approve:
        return ToolApproved(override_args=decision.arguments)
    return ToolDenied(decision.reason) if decision.reason else ToolDenied()
