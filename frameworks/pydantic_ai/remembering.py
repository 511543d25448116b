"""A notebook for each user, through Pydantic AI Harness."""

from pydantic_ai import Agent
from pydantic_ai_harness import Memory
from pydantic_ai_harness.memory import FileStore

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.memory
    store = FileStore(task.state_dir / "memory")
    if task.memory.action == "erase":
        for path in await store.list_paths(f"{task.memory.user}/", limit=1000):
            file = await store.read(path, max_chars=1)
            await store.delete(path, expected_version=file.version if file else None)
        return Answer(None)
    options = adapter.agent_options(task)
    options["capabilities"].append(Memory(store, namespace=task.memory.user))
    return await adapter.run(Agent(**options), task)
