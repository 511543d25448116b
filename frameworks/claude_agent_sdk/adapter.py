"""The Claude Agent SDK: one query to the CLI that its wheel ships."""

from collections.abc import AsyncIterable
from pathlib import Path
from typing import Any

import claude_agent_sdk
from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, query
from claude_agent_sdk.types import StreamEvent

from arena.adapter import Answer, Stopped, Task, Usage

from .tools import PREFIX, SERVER, server


def build(task: Task) -> ClaudeAgentOptions:
    env = {
        "ANTHROPIC_BASE_URL": task.model.base_url,
        "ANTHROPIC_API_KEY": task.model.api_key,
        "CLAUDE_CONFIG_DIR": str(config_dir(task)),
    }
    if task.model.timeout is not None:
        env["API_TIMEOUT_MS"] = str(round(task.model.timeout * 1000))
    options = ClaudeAgentOptions(
        # Left to itself, the SDK would search PATH if its own CLI were missing.
        cli_path=Path(claude_agent_sdk.__file__).with_name("_bundled") / "claude",
        cwd=task.state_dir,
        env=env,
        setting_sources=[],
        strict_mcp_config=True,
        model=task.model.name,
        fallback_model=task.fallback.name if task.fallback else None,
        system_prompt=task.system_prompt,
        tools=[],
        mcp_servers={SERVER: server(task)} if task.tools else {},
        allowed_tools=[PREFIX + tool.name for tool in task.tools if not tool.approval],
        max_turns=task.step_limit,
        include_partial_messages="text_streaming" in task.needs,
    )
    if task.output_schema:
        options.output_format = {"type": "json_schema", "schema": task.output_schema}
    if task.tuned:
        options.verbatim_prompts = True
        options.env["CLAUDE_CODE_MAX_RETRIES"] = "3"
    return options


async def run(options: ClaudeAgentOptions, task: Task) -> Answer:
    return answer(await ask(task.input, options, task), task)


def config_dir(task: Task) -> Path:
    return task.state_dir / "claude"


async def ask(
    prompt: str | AsyncIterable[dict[str, Any]], options: ClaudeAgentOptions, task: Task
) -> ResultMessage:
    result = None
    awaiting_text = True
    async for message in query(prompt=prompt, options=options):
        if isinstance(message, ResultMessage):
            result = message
        elif awaiting_text and isinstance(message, StreamEvent) and _has_text(message):
            awaiting_text = False
            task.first_text()
    if result is None:
        raise Stopped("the query ended with no result")
    return result


def answer(result: ResultMessage, task: Task) -> Answer:
    if result.is_error or result.terminal_reason not in (None, "completed"):
        detail = result.errors or result.result or result.terminal_reason
        raise Stopped(f"{result.subtype}, stop_reason {result.stop_reason}: {detail}")
    value = result.structured_output if task.output_schema else result.result
    return Answer(value, _usage(result.usage) if result.usage else None)


def _has_text(message: StreamEvent) -> bool:
    return bool(message.event.get("delta", {}).get("text"))


def _usage(used: dict[str, Any]) -> Usage:
    cached = used.get("cache_read_input_tokens", 0)
    prompt_tokens = used["input_tokens"] + cached + used.get("cache_creation_input_tokens", 0)
    return Usage(prompt_tokens, used["output_tokens"], cached)
