"""Agent Framework with a stored session: approvals, later turns and a history file."""

import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from agent_framework import (
    Agent,
    Content,
    FileHistoryProvider,
    FileSessionStore,
    FunctionInvocationContext,
    FunctionMiddleware,
    Message,
)

from arena.adapter import Answer, Paused, Task

from .durable import run_in_steps
from .replies import answer, paused, respond


class ApplyEdits(FunctionMiddleware):
    """An approval is bound to the call as recorded, so only middleware can change the arguments.

    The framework then asks for approval of the changed call.
    """

    def __init__(self, task: Task) -> None:
        self.edits = {decision.id: decision.arguments for decision in task.decisions}

    async def process(
        self, context: FunctionInvocationContext, call_next: Callable[[], Awaitable[None]]
    ) -> None:
        approval = context.metadata.get("approval_response")
        if approval and (arguments := self.edits.get(approval.id)) is not None:
            context.arguments = arguments
        await call_next()


async def converse(agent: Agent[Any], task: Task) -> Answer | Paused:
    history = None
    if "durability" in task.needs:
        if task.tuned and not ("approval" in task.needs or task.model.stream):
            return await run_in_steps(agent, task)
        agent.context_providers.append(history := FileHistoryProvider(task.state_dir / "history"))
        agent.require_per_service_call_history_persistence = True
    store = FileSessionStore(task.state_dir / "sessions")
    session = await store.get(task.session) or agent.create_session(session_id=task.session)
    requests_file = task.state_dir / "requests.jsonl"

    message: str | Message | None = task.message or task.input
    if task.decisions:
        requests = load_requests(requests_file)
        replies = [requests[d.id].to_function_approval_response(d.approve) for d in task.decisions]
        message = Message("user", replies)
    elif task.message is None and history and (stored := await history.get_messages(task.session)):
        # A run with no message does not take up a pause: only an approval response does.
        if waiting := requests_for(stored[-1], requests_file):
            return paused(waiting)
        message = None
    try:
        response = await respond(agent, task, message, session)
    finally:
        await store.set(task.session, session)

    if not response.user_input_requests:
        return answer(response, task)
    save_requests(requests_file, response.user_input_requests)
    return paused(response.user_input_requests)


def requests_for(last: Message, path: Path) -> list[Content]:
    """The latest request for each call on which the history ends. A session does not list them."""
    inbox = load_requests(path).values() if path.exists() else ()
    latest = {each.function_call.call_id: each for each in inbox if each.function_call}
    asked = (each for each in last.contents if each.type != "function_result")
    calls = {(each.function_call or each).call_id for each in asked}
    return [request for call_id, request in latest.items() if call_id in calls]


def load_requests(path: Path) -> dict[str | None, Content]:
    lines = path.read_text(encoding="utf-8").splitlines()
    requests = [Content.from_dict(json.loads(line)) for line in lines]
    return {request.id: request for request in requests}


def save_requests(path: Path, requests: list[Content]) -> None:
    """The approver's inbox. Whether a request still stands is for the session to say."""
    with path.open("a", encoding="utf-8") as inbox:
        inbox.writelines(json.dumps(request.to_dict()) + "\n" for request in requests)
