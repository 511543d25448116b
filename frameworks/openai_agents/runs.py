"""One run of an agent, whole or streamed."""

from typing import Any

from agents import Agent, RunConfig, Runner, RunResult, RunResultStreaming

from arena.adapter import Answer, Task, Usage


def streams(task: Task) -> bool:
    """Only a streamed run has a `cancel`."""
    return task.model.stream or "cancellation" in task.needs


def in_workflow(task: Task) -> bool:
    """DBOSRunner cannot stream, and makes no steps of an MCP server's calls or a sandbox's."""
    wanted = "durability" in task.needs or (
        "approval" in task.needs and "conversation" not in task.needs
    )
    beyond = streams(task) or task.mcp or task.skills or task.memory or task.compaction
    return "dbos" in task.settings and wanted and not beyond and "code_execution" not in task.needs


async def drive(
    agent: Agent[Any], start: Any, task: Task, config: RunConfig, **options: Any
) -> RunResult | RunResultStreaming:
    options |= run_options(task, config)
    if not streams(task):
        return await Runner.run(agent, start, **options)

    result = Runner.run_streamed(agent, start, **options)
    awaited = "text_streaming" in task.needs
    with task.on_cancel(result.cancel):
        async for event in result.stream_events():
            if (
                awaited
                and event.type == "raw_response_event"
                and event.data.type == "response.output_text.delta"
            ):
                task.first_text()
                awaited = False
    return result


def run_options(task: Task, config: RunConfig) -> dict[str, Any]:
    return {"context": task.context, "max_turns": task.step_limit, "run_config": config}


def answer(result: RunResult | RunResultStreaming) -> Answer:
    usage = result.context_wrapper.usage
    cached = usage.input_tokens_details.cached_tokens
    return Answer(result.final_output, Usage(usage.input_tokens, usage.output_tokens, cached))
