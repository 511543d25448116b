"""A memory service, which takes in each finished session and is searched by keyword."""

from google.adk.memory import SqliteMemoryService
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.adk.tools.load_memory_tool import LoadMemoryTool
from google.adk.tools.preload_memory_tool import PreloadMemoryTool
from google.genai import types

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.memory
    memory, sessions = SqliteMemoryService(task.state_dir / "memory.db"), InMemorySessionService()
    agent = adapter.llm_agent(task, task.system_prompt, task.tools, name="assistant")
    agent.tools.append(PreloadMemoryTool() if task.tuned else LoadMemoryTool())
    app, user = adapter.app_for(agent, task), task.memory.user
    if task.memory.action == "inspect":
        found = await memory.search_memory(app_name=app.name, user_id=user, query=task.memory.query)
        return Answer(found.memories)
    await sessions.create_session(app_name=app.name, user_id=user, session_id=task.session)
    stream = Runner(app=app, session_service=sessions, memory_service=memory).run_async(
        user_id=user,
        session_id=task.session,
        new_message=types.UserContent(task.input),
        run_config=adapter.run_config(task),
    )
    events = await adapter.collect(stream, task)
    session = await sessions.get_session(app_name=app.name, user_id=user, session_id=task.session)
    assert session
    await memory.add_session_to_memory(session)
    return adapter.answer(events, task)
