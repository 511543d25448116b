"""User memories, which a MemoryManager draws from each message while the agent answers it."""

from agno.db.sqlite import SqliteDb
from agno.memory import MemoryManager

from arena.adapter import Answer, Task

from . import adapter


def run(task: Task) -> Answer:
    assert task.memory
    user, db = task.memory.user, SqliteDb(db_file=str(task.state_dir / "agno.db"))
    if task.memory.action == "erase":
        MemoryManager(db=db).clear_user_memories(user)
        return Answer(None)
    if task.memory.action == "inspect":
        return Answer(
            [each.to_dict() for each in MemoryManager(db=db).get_user_memories(user) or ()]
        )
    agent = adapter.build(task, db=db, update_memory_on_run=True)
    reply = agent.run(
        task.input, user_id=user, session_id=task.session, **adapter.run_options(task)
    )
    return adapter.answer(adapter.finish(reply, task), task)
