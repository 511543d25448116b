"""The run as a functional workflow, in which each model call and each tool call is a step."""

from collections.abc import Awaitable, Callable
from typing import Any
from uuid import uuid4

from agent_framework import (
    Agent,
    AgentSession,
    ChatContext,
    ChatResponse,
    Content,
    FileCheckpointStorage,
    FileSessionStore,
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
    # A call's id is the key of its step. One that the framework made up would differ on replay.
    for message in context.result.messages:
        for content in message.contents:
            if content.type == "function_call" and not content.call_id:
                content.call_id = uuid4().hex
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
    store = FileSessionStore(task.state_dir / "sessions")
    if task.message is None or not (session := await store.get(task.session)):
        session = agent.create_session(session_id=task.session)
        first = await run_first_turn(agent, task, session)
        if task.message is None:
            return first
    response = await respond(agent, task, task.message, session)
    await store.set(task.session, session)
    return answer(response, task)


async def run_first_turn(agent: Agent[Any], task: Task, session: AgentSession) -> Answer:
    @workflow
    async def first_turn(message: str) -> Answer:
        return answer(await respond(agent, task, message, session), task)

    storage = FileCheckpointStorage(task.state_dir / "checkpoints")
    flow = first_turn.build(checkpoint_storage=storage)
    latest = await storage.get_latest(workflow_name=flow.name)
    result = await (
        flow.run(checkpoint_id=latest.checkpoint_id) if latest else flow.run(task.input)
    )
    first: Answer = result.get_outputs()[-1]
    return first
