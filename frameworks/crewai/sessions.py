"""A conversation that the caller keeps. A crew takes no earlier turns; an agent on its own does."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

from crewai import Agent
from crewai.flow.flow import Flow, start
from crewai.lite_agent_output import LiteAgentOutput

from arena.adapter import Answer, Stopped, Task, Usage
from frameworks.shared.typed import model_class


def converse(agents: list[Agent], task: Task) -> Answer:
    agent, *coworkers = agents
    if coworkers:
        agent.tools = [*(agent.tools or ()), *agent.get_delegation_tools(coworkers)]
    path = task.state_dir / "messages.json"
    earlier = json.loads(path.read_text(encoding="utf-8")) if path.exists() else []
    messages: list[Any] = [*earlier, {"role": "user", "content": task.message or task.input}]
    schema = model_class(task.output_schema) if task.output_schema else None
    try:
        if "cancellation" in task.needs:
            output = asyncio.run(cancellable(lambda: agent.kickoff_async(messages, schema), task))
        else:
            output = agent.kickoff(messages, schema)
        assert isinstance(output, LiteAgentOutput)  # A coroutine only inside an event loop.
        messages = [message for message in output.messages if message["role"] != "system"]
    finally:
        # A turn that is cancelled or fails has no output, so only the user's words are kept.
        path.write_text(json.dumps(messages), encoding="utf-8")
    counts = output.usage_metrics or {}
    usage = Usage(
        counts.get("prompt_tokens", 0),
        counts.get("completion_tokens", 0),
        counts.get("cached_prompt_tokens"),
    )
    return Answer(output.pydantic if schema else output.raw, None if coworkers else usage)


async def cancellable(turn: Callable[[], Awaitable[Any]], task: Task) -> Any:
    """Only the stream of a crew or a flow can be closed, and only once nothing is reading it."""

    class Turn(Flow[Any]):
        @start()
        async def reply(self) -> Any:
            return await turn()

    async def read() -> Any:
        async with Turn().astream() as stream:
            async for _ in stream:
                pass
        return stream.result

    reader = asyncio.create_task(read())
    try:
        with task.on_cancel(reader.cancel):
            return await reader
    except asyncio.CancelledError:
        raise Stopped("cancelled") from None
