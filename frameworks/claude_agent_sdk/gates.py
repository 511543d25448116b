"""The SDK's two gates: a callback that waits, and a hook that ends the run until it is resumed."""

import asyncio
from typing import Any

import claude_agent_sdk as sdk
from claude_agent_sdk.types import PreToolUseHookSpecificOutput

from arena.adapter import Decision, Pending, Task

from .tools import PREFIX, add_hook


def add_gate(options: sdk.ClaudeAgentOptions, task: Task) -> None:
    names = task.mcp.gated if task.mcp else [tool.name for tool in task.tools if tool.approval]
    gated = [PREFIX + name for name in names]
    decisions = {decision.id: decision for decision in task.decisions}

    async def can_use_tool(
        name: str, arguments: dict[str, Any], context: sdk.ToolPermissionContext
    ) -> sdk.PermissionResult:
        if task.mcp and name.startswith(PREFIX) and name not in gated:
            return sdk.PermissionResultAllow()
        call = Pending(context.tool_use_id or "", name.removeprefix(PREFIX), arguments)
        decision = await asyncio.to_thread(task.ask, call)
        if decision.approve:
            return sdk.PermissionResultAllow(updated_input=decision.arguments)
        return sdk.PermissionResultDeny(message=decision.reason)

    async def defer(_: Any, call_id: str | None, __: Any) -> sdk.HookJSONOutput:
        return {"hookSpecificOutput": _ruling(decisions.get(call_id or ""))}

    options.can_use_tool = can_use_tool
    if gated and "durable_approval" in task.needs:
        add_hook(options, "PreToolUse", sdk.HookMatcher(matcher="|".join(gated), hooks=[defer]))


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
