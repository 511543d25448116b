"""Tool confirmation, conversations and resumption, on ADK's SQLite session service."""

from typing import Any

from google.adk.apps import ResumabilityConfig
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from google.genai import types

from arena.adapter import Answer, Decision, Paused, Pending, Task

from .adapter import USER, answer, build_app, collect, initial_state, run_config

CONFIRMATION = "adk_request_confirmation"


async def run(task: Task) -> Answer | Paused:
    app = build_app(task, before_tool_callback=_apply_edit)
    if "durability" in task.needs:
        app.resumability_config = ResumabilityConfig(is_resumable=True)
    store = SqliteSessionService(str(task.state_dir / "sessions.db"))
    session = await store.get_session(
        app_name=app.name, user_id=USER, session_id=task.session
    ) or await store.create_session(
        app_name=app.name, user_id=USER, session_id=task.session, state=initial_state(task)
    )

    message: types.Content | None = None
    interrupted = None
    if task.decisions:
        message = types.UserContent([_confirmation(decision) for decision in task.decisions])
    elif task.message is not None:
        message = types.UserContent(task.message)
    elif session.events:
        interrupted = session.events[-1].invocation_id
    else:
        message = types.UserContent(task.input)

    async with Runner(app=app, session_service=store) as runner:
        stream = runner.run_async(
            user_id=USER,
            session_id=session.id,
            invocation_id=interrupted,
            new_message=message,
            run_config=run_config(task),
        )
        events = await collect(stream, task)
    calls = [call for event in events for call in event.get_function_calls()]
    pending = [_pending(call) for call in calls if call.name == CONFIRMATION]
    return Paused(pending) if pending else answer(events, task)


def _pending(request: types.FunctionCall) -> Pending:
    original = (request.args or {})["originalFunctionCall"]
    return Pending(request.id or "", original["name"], original.get("args", {}))


def _confirmation(decision: Decision) -> types.Part:
    response = {"confirmed": decision.approve, "payload": decision.arguments}
    return types.Part(
        function_response=types.FunctionResponse(
            id=decision.id, name=CONFIRMATION, response=response
        )
    )


def _apply_edit(tool: BaseTool, args: dict[str, Any], tool_context: ToolContext) -> None:
    confirmation = tool_context.tool_confirmation
    if confirmation and confirmation.payload is not None:
        args.clear()
        args.update(confirmation.payload)
