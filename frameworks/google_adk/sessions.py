"""Tool confirmation, conversations and resumption, on ADK's SQLite session service."""

from typing import Any

from google.adk.runners import Runner
from google.adk.sessions import Session
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext
from google.genai import types

from arena.adapter import Decision, Task

from .events import CONFIRMATION


def store(task: Task) -> SqliteSessionService:
    return SqliteSessionService(str(task.state_dir / "sessions.db"))


async def open_session(runner: Runner, task: Task, user: str, state: Any) -> Session:
    key: dict[str, Any] = {"app_name": runner.app_name, "user_id": user, "session_id": task.session}
    sessions = runner.session_service
    return await sessions.get_session(**key) or await sessions.create_session(**key, state=state)


def resumption(session: Session, task: Task) -> dict[str, Any] | None:
    """What `run_async` takes to carry on after a pause or a kill."""
    if task.decisions:
        return {"new_message": types.UserContent([_confirmation(each) for each in task.decisions])}
    if task.message is None and session.events:
        return {"invocation_id": session.events[-1].invocation_id}
    return None


def _confirmation(decision: Decision) -> types.Part:
    response = {"confirmed": decision.approve, "payload": decision.arguments}
    return types.Part(
        function_response=types.FunctionResponse(
            id=decision.id, name=CONFIRMATION, response=response
        )
    )


def apply_edit(tool: BaseTool, args: dict[str, Any], tool_context: ToolContext) -> None:
    confirmation = tool_context.tool_confirmation
    if confirmation and confirmation.payload is not None:
        args.clear()
        args.update(confirmation.payload)
