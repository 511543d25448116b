"""Agent Framework with a stored session: approvals, later turns and a history file."""

import json
from collections.abc import Awaitable, Callable
from pathlib import Path

from agent_framework import (
    Content,
    FileHistoryProvider,
    FileSessionStore,
    FunctionInvocationContext,
    FunctionMiddleware,
    Message,
)

from arena.adapter import Answer, Paused, Pending, Task

from . import adapter, durable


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


async def run(task: Task) -> Answer | Paused:
    gated = any(tool.approval for tool in task.tools)
    if task.tuned and "durability" in task.needs and not (gated or task.model.stream):
        return await durable.run(task)
    history = (
        FileHistoryProvider(task.state_dir / "history") if "durability" in task.needs else None
    )
    agent = adapter.build(
        task,
        middleware=[ApplyEdits(task)],
        context_providers=[history] if history else None,
        require_per_service_call_history_persistence=history is not None,
    )
    local_for = {"durability", "wire_swap", *(["conversation"] if task.tuned else [])}
    if task.model.wire == "responses" and task.needs & local_for:
        agent.default_options["store"] = False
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
    response = await adapter.respond(agent, task, message, session)
    await store.set(task.session, session)

    if not response.user_input_requests:
        return adapter.answer(response, task)
    save_requests(requests_file, response.user_input_requests)
    return paused(response.user_input_requests)


def paused(requests: list[Content]) -> Paused:
    return Paused(
        [
            Pending(request.id or "", call.name or "", dict(call.parse_arguments() or {}))
            for request in requests
            if (call := request.function_call)
        ]
    )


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
