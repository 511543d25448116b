"""A team in the Claude Agent SDK: subagents, called through the built-in Agent tool."""

from claude_agent_sdk import AgentDefinition, ClaudeAgentOptions, ResultMessage

from arena.adapter import Task, Usage

from .tools import PREFIX, add_built_in


def add_subagents(options: ClaudeAgentOptions, task: Task) -> None:
    assert task.team
    first = task.team.roles[0]
    options.system_prompt = first.instructions
    add_built_in(options, "Agent")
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


def usage(result: ResultMessage) -> Usage | None:
    """`model_usage` includes the subagents, as `usage` does not."""
    if not result.model_usage:
        return None
    by_model = result.model_usage.values()
    cached = sum(each["cacheReadInputTokens"] for each in by_model)
    fresh = sum(each["inputTokens"] + each["cacheCreationInputTokens"] for each in by_model)
    return Usage(fresh + cached, sum(each["outputTokens"] for each in by_model), cached)
