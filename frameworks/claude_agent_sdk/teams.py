"""A team in the Claude Agent SDK: subagents, called through the built-in Agent tool."""

from dataclasses import replace

from claude_agent_sdk import AgentDefinition, ClaudeAgentOptions, ResultMessage

from arena.adapter import Answer, Task, Usage

from . import adapter
from .tools import PREFIX


def build(task: Task) -> ClaudeAgentOptions:
    assert task.team
    first = task.team.roles[0]
    options = adapter.build(replace(task, system_prompt=first.instructions))
    options.tools = ["Agent"]
    options.allowed_tools.append("Agent")
    options.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
    options.agents = {
        role.name: AgentDefinition(
            description=role.description,
            prompt=role.instructions,
            tools=[PREFIX + tool.name for tool in role.tools]
            + (["Agent"] if role is first else []),
            maxTurns=task.step_limit,
        )
        for role in task.team.roles
    }
    options.extra_args["agent"] = first.name
    return options


async def run(options: ClaudeAgentOptions, task: Task) -> Answer:
    result = await adapter.ask(task.input, options, task)
    return replace(adapter.answer(result, task), usage=_usage(result))


def _usage(result: ResultMessage) -> Usage | None:
    """`model_usage` includes the subagents, as `usage` does not."""
    if not result.model_usage:
        return None
    by_model = result.model_usage.values()
    cached = sum(each["cacheReadInputTokens"] for each in by_model)
    fresh = sum(each["inputTokens"] + each["cacheCreationInputTokens"] for each in by_model)
    return Usage(fresh + cached, sum(each["outputTokens"] for each in by_model), cached)
