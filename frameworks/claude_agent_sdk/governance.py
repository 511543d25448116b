"""Rules on tools in the Claude Agent SDK: `disallowed_tools`, and hooks."""

from typing import Any

from claude_agent_sdk import HookJSONOutput, HookMatcher

from arena.adapter import Answer, Task
from frameworks.shared.policy import Policy, rules_of, with_bounds

from . import adapter
from .tools import PREFIX


async def run(task: Task) -> Answer:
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

    options = adapter.build(with_bounds(task))
    options.disallowed_tools = [PREFIX + name for name in rules_of(task, "forbid")]
    options.hooks = {
        "PreToolUse": [HookMatcher(hooks=[before])],
        "PostToolUse": [HookMatcher(hooks=[after])],
        "Stop": [HookMatcher(hooks=[stop])],
    }
    result = await adapter.ask(task.input, options, task)
    if result.terminal_reason == "hook_stopped" and not result.is_error:
        return Answer(result.result)
    return adapter.answer(result, task)
