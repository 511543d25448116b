"""The Claude Agent SDK: one query to the CLI that its wheel ships."""

from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import claude_agent_sdk
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, Message, ResultMessage, query
from claude_agent_sdk.types import StreamEvent

from arena.adapter import Answer, Paused, Pending, Stopped, Task, Usage

from .tools import PREFIX, add_tools

Prompt = str | AsyncIterator[dict[str, Any]]


def build(task: Task) -> ClaudeAgentOptions:
    options = ClaudeAgentOptions(
        # Left to itself, the SDK would search PATH if its own CLI were missing.
        cli_path=Path(claude_agent_sdk.__file__).with_name("_bundled") / "claude",
        cwd=task.state_dir,
        env=_environment(task),
        setting_sources=[],
        strict_mcp_config=True,
        model=task.model.name,
        fallback_model=task.fallback.name if task.fallback else None,
        system_prompt=task.system_prompt,
        tools=[],
        max_turns=task.step_limit,
        include_partial_messages="text_streaming" in task.needs,
    )
    add_tools(options, task)
    if task.output_schema:
        options.output_format = {"type": "json_schema", "schema": task.output_schema}
    if task.tuned:
        options.verbatim_prompts = True
    if task.needs & {"approval", "durable_approval"}:
        from .gates import add_gate

        add_gate(options, task)
    if task.rules:
        from .governance import add_rules

        add_rules(options, task)
    if task.team:
        from .teams import add_subagents

        add_subagents(options, task)
    if task.memory:
        from .remembering import add_memory

        add_memory(options, task)
    if task.skills:
        from .skill_library import add_skills

        add_skills(options, task)
    if "code_execution" in task.needs:
        from .executor import add_shell

        add_shell(options, task)
    if task.tracing:
        from .traced import exporter

        options.env |= exporter(task.tracing)
    return options


async def run(options: ClaudeAgentOptions, task: Task) -> Answer | Paused:
    prompt: Prompt = task.input
    if task.memory and task.memory.action == "inspect":
        from .remembering import records

        return Answer(records(options, task.memory))
    if task.resume:
        from .sessions import resume

        prompt = resume(options, task)
    result, awaiting_text = None, True
    async for message in _messages(prompt, options, task):
        if isinstance(message, ResultMessage):
            result = message
        elif awaiting_text and isinstance(message, StreamEvent) and _has_text(message):
            awaiting_text = False
            task.first_text()
    if result is None:
        raise Stopped("the query ended with no result")
    return _ending(result, task)


def _environment(task: Task) -> dict[str, str]:
    env = {
        "ANTHROPIC_BASE_URL": task.model.base_url,
        "ANTHROPIC_API_KEY": task.model.api_key,
        "CLAUDE_CONFIG_DIR": str(task.state_dir / "claude"),
    }
    if task.model.timeout is not None:
        env["API_TIMEOUT_MS"] = str(round(task.model.timeout * 1000))
    if task.compaction:
        # A share of the usable window of 180,000, of which the prompt and tools take some 900.
        env["CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"] = f"{(task.compaction.max_tokens + 900) / 1800:.2f}"
    if task.tuned:
        env["CLAUDE_CODE_MAX_RETRIES"] = "3"
    return env


def _messages(prompt: Prompt, options: ClaudeAgentOptions, task: Task) -> AsyncIterator[Message]:
    async def interruptible() -> AsyncIterator[Message]:
        async with ClaudeSDKClient(options) as client:
            with task.on_cancel(client.interrupt):
                await client.query(prompt)
                async for message in client.receive_messages():
                    yield message
                    if isinstance(message, ResultMessage) and not _precedes(message, prompt):
                        return

    # Only the client can be interrupted.
    return (
        interruptible() if "cancellation" in task.needs else query(prompt=prompt, options=options)
    )


def _precedes(result: ResultMessage, prompt: Prompt) -> bool:
    """A resumed session reports a call that is still deferred, and only then takes the prompt."""
    return isinstance(prompt, str) and bool(result.deferred_tool_use) and not result.terminal_reason


def _ending(result: ResultMessage, task: Task) -> Answer | Paused:
    if (call := result.deferred_tool_use) and not result.is_error:
        return Paused([Pending(call.id, call.name.removeprefix(PREFIX), call.input)])
    if result.is_error or result.terminal_reason not in (None, "completed", "hook_stopped"):
        detail = result.errors or result.result or result.terminal_reason
        raise Stopped(f"{result.subtype}, stop_reason {result.stop_reason}: {detail}")
    value = result.structured_output if task.output_schema else result.result
    if task.team:
        from .teams import usage

        return Answer(value, usage(result))
    return Answer(value, _usage(result.usage) if result.usage else None)


def _has_text(message: StreamEvent) -> bool:
    return bool(message.event.get("delta", {}).get("text"))


def _usage(used: dict[str, Any]) -> Usage:
    cached = used.get("cache_read_input_tokens", 0)
    prompt_tokens = used["input_tokens"] + cached + used.get("cache_creation_input_tokens", 0)
    return Usage(prompt_tokens, used["output_tokens"], cached)
