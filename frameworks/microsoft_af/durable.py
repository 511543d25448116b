"""The run as a functional workflow, in which each model call and each tool call is a step."""

from collections.abc import Awaitable, Callable
from typing import Any

from agent_framework import (
    Agent,
    ChatContext,
    ChatResponse,
    Content,
    FileCheckpointStorage,
    FunctionInvocationContext,
    chat_middleware,
    function_middleware,
    step,
    workflow,
)

from arena.adapter import Answer, Task

from .replies import answer, respond

Next = Callable[[], Awaitable[None]]


@step(replay_key=lambda context, call_next: str(len(context.messages)))
async def ask_model(context: ChatContext, call_next: Next) -> dict[str, Any]:
    await call_next()
    assert isinstance(context.result, ChatResponse)
    return context.result.to_dict()


@step(replay_key=lambda context, call_next: context.metadata["call_id"])
async def run_tool(context: FunctionInvocationContext, call_next: Next) -> list[dict[str, Any]]:
    await call_next()
    return [content.to_dict() for content in context.result]


@chat_middleware
async def model_steps(context: ChatContext, call_next: Next) -> None:
    context.result = ChatResponse.from_dict(await ask_model(context, call_next))


@function_middleware
async def tool_steps(context: FunctionInvocationContext, call_next: Next) -> None:
    context.result = [Content.from_dict(each) for each in await run_tool(context, call_next)]


async def run_in_steps(agent: Agent[Any], task: Task) -> Answer:
    agent.middleware = [model_steps, tool_steps, *(agent.middleware or ())]
    session = agent.create_session(session_id=task.session)

    @workflow
    async def first_turn(message: str) -> Answer:
        return answer(await respond(agent, task, message, session), task)

    storage = FileCheckpointStorage(task.state_dir / "checkpoints")
    flow = first_turn.build(checkpoint_storage=storage)
    latest = await storage.get_latest(workflow_name=flow.name)
    result = await (
        flow.run(checkpoint_id=latest.checkpoint_id) if latest else flow.run(task.input)
    )
    if task.message is not None:
        return answer(await respond(agent, task, task.message, session), task)
    first: Answer = result.get_outputs()[-1]
    return first
