"""Rules on tools in the Claude Agent SDK: `disallowed_tools`, and hooks."""

from typing import Any

from claude_agent_sdk import ClaudeAgentOptions, HookJSONOutput, HookMatcher

from arena.adapter import Task
from frameworks.shared.policy import Policy, rules_of

from .tools import PREFIX, add_hook


def add_rules(options: ClaudeAgentOptions, task: Task) -> None:
    policy = Policy(task, declared=("forbid", "bound"))

    async def before(event: Any, *_: Any) -> HookJSONOutput:
        refusal = policy.refusal(event["tool_name"].removeprefix(PREFIX), event["tool_input"])
        if refusal is None:
            return {}
        return {
            "hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny",
                "permissionDecisionReason": refusal,
            }
        }

    async def after(event: Any, *_: Any) -> HookJSONOutput:
        text = "".join(block["text"] for block in event["tool_response"])
        policy.record(event["tool_name"].removeprefix(PREFIX), text)
        return {} if policy.final is None else {"continue_": False, "stopReason": policy.final}

    async def stop(*_: Any) -> HookJSONOutput:
        unmet = policy.unmet()
        return {"decision": "block", "reason": unmet} if unmet else {}

    options.disallowed_tools = [PREFIX + name for name in rules_of(task, "forbid")]
    add_hook(options, "PreToolUse", HookMatcher(matcher=f"{PREFIX}.*", hooks=[before]))
    add_hook(options, "PostToolUse", HookMatcher(matcher=f"{PREFIX}.*", hooks=[after]))
    add_hook(options, "Stop", HookMatcher(hooks=[stop]))
