"""The SDK's two gates: a callback that waits, and a hook that ends the run until it is resumed."""

import asyncio
from typing import Any

from claude_agent_sdk import (
    CanUseTool,
    HookContext,
    HookInput,
    HookJSONOutput,
    HookMatcher,
    PermissionResult,
    PermissionResultAllow,
    PermissionResultDeny,
    ToolPermissionContext,
)
from claude_agent_sdk.types import PreToolUseHookSpecificOutput

from arena.adapter import Decision, Pending, Task

from .tools import PREFIX


def permission_callback(task: Task) -> CanUseTool:
    async def can_use_tool(
        name: str, arguments: dict[str, Any], context: ToolPermissionContext
    ) -> PermissionResult:
        call = Pending(context.tool_use_id or "", name.removeprefix(PREFIX), arguments)
        decision = await asyncio.to_thread(task.ask, call)
        if decision.approve:
            return PermissionResultAllow(updated_input=decision.arguments)
        return PermissionResultDeny(message=decision.reason)

    return can_use_tool


def deferring_hook(task: Task) -> HookMatcher:
    decisions = {decision.id: decision for decision in task.decisions}

    async def hook(_: HookInput, call_id: str | None, __: HookContext) -> HookJSONOutput:
        return {"hookSpecificOutput": _ruling(decisions.get(call_id or ""))}

    gated = "|".join(PREFIX + tool.name for tool in task.tools if tool.approval)
    return HookMatcher(matcher=gated, hooks=[hook])


def _ruling(decision: Decision | None) -> PreToolUseHookSpecificOutput:
    if decision is None:
        return {"hookEventName": "PreToolUse", "permissionDecision": "defer"}
    ruling: PreToolUseHookSpecificOutput = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "allow" if decision.approve else "deny",
        "permissionDecisionReason": decision.reason,
    }
    if decision.arguments is not None:
        ruling["updatedInput"] = decision.arguments
    return ruling
