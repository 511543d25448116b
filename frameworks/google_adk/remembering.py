"""A memory service, which takes in each finished session and is searched by keyword."""

from google.adk.memory import SqliteMemoryService
from google.adk.runners import Runner
from google.adk.sessions import Session
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.load_memory_tool import LoadMemoryTool
from google.adk.tools.preload_memory_tool import PreloadMemoryTool

from arena.adapter import Answer, Task


def service(task: Task) -> SqliteMemoryService:
    return SqliteMemoryService(task.state_dir / "memory.db")


def recall(task: Task) -> BaseTool:
    return PreloadMemoryTool() if task.tuned else LoadMemoryTool()


async def keep(runner: Runner, session: Session) -> None:
    finished = await runner.session_service.get_session(
        app_name=session.app_name, user_id=session.user_id, session_id=session.id
    )
    assert finished and runner.memory_service
    await runner.memory_service.add_session_to_memory(finished)


async def inspect(runner: Runner, task: Task) -> Answer:
    assert task.memory and runner.memory_service
    found = await runner.memory_service.search_memory(
        app_name=runner.app_name, user_id=task.memory.user, query=task.memory.query
    )
    return Answer(found.memories)
