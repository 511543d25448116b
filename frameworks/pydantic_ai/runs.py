"""One run of an agent, whole or streamed."""

from typing import Any, NamedTuple

from pydantic_ai import Agent, UsageLimits
from pydantic_ai.messages import ModelMessage

from arena.adapter import Answer, Task, Usage


class Outcome(NamedTuple):
    answer: Answer
    messages: list[ModelMessage]


async def ask(agent: Agent[Any, Any], prompt: str | None, task: Task, **options: Any) -> Outcome:
    options |= {"deps": task.context, "usage_limits": UsageLimits(request_limit=task.step_limit)}
    result: Any
    kept: dict[str, str] = {}
    if task.model.stream:
        async with agent.run_stream(prompt, **options) as result:
            if awaited := "text_streaming" in task.needs:
                async for _ in result.stream_text():
                    if awaited:
                        task.first_text()
                    awaited = False
            output = await result.get_output()
    else:
        result = await agent.run(prompt, **options)
        output = result.output
        if task.tuned and "team_handoff" in task.needs and result.response.tool_calls:
            # By default the history says only that a hand-off was processed, and not its answer.
            kept["output_tool_return_content"] = str(output)
    used = result.usage() if callable(result.usage) else result.usage  # A method until 2.0.
    usage = Usage(used.input_tokens, used.output_tokens, used.cache_read_tokens)
    return Outcome(Answer(output, usage), result.all_messages(**kept))


def is_durable(task: Task) -> bool:
    """Whether the run is a DBOS workflow. One that waits for a decision can take no new message."""
    waits = "approval" in task.needs and not task.needs & {"conversation", "cancellation"}
    wanted = ("durability" in task.needs or waits) and "team_pipeline" not in task.needs
    return "dbos" in task.settings and wanted
