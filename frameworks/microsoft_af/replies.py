"""One run of an agent, whole or streamed, and what it hands back."""

from collections.abc import Iterable
from typing import Any

from agent_framework import Agent, AgentResponse, AgentSession, Content, Message, WorkflowAgent

from arena.adapter import Answer, Paused, Pending, Task, Usage


async def respond(
    agent: Agent[Any] | WorkflowAgent,
    task: Task,
    message: str | Message | None,
    session: AgentSession | None = None,
) -> AgentResponse[Any]:
    caller = {"caller": task.context} if task.context else None
    if not task.model.stream:
        return await agent.run(message, session=session, function_invocation_kwargs=caller)
    stream = agent.run(message, session=session, function_invocation_kwargs=caller, stream=True)
    awaiting_text = "text_streaming" in task.needs
    async for update in stream:
        if awaiting_text and update.text:
            task.first_text()
            awaiting_text = False
    return await stream.get_final_response()


def answer(response: AgentResponse[Any], task: Task) -> Answer:
    if task.output_schema:
        return Answer(response.value, _usage(response, task))
    # These responses hold the text of every role, or of every attempt.
    several = task.team or "rule_required" in task.needs
    return Answer(response.messages[-1].text if several else response.text, _usage(response, task))


def paused(requests: Iterable[Content]) -> Paused:
    return Paused(
        [
            Pending(request.id or "", call.name or "", dict(call.parse_arguments() or {}))
            for request in requests
            if (call := request.function_call)
        ]
    )


def _usage(response: AgentResponse[Any], task: Task) -> Usage | None:
    # Nothing totals it over the agents that one calls or hands over to.
    if not (counts := response.usage_details) or (task.team and task.team.style != "pipeline"):
        return None
    return Usage(
        counts.get("input_token_count") or 0,
        counts.get("output_token_count") or 0,
        counts.get("cache_read_input_token_count"),
    )
