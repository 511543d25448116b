"""A MemoryManager, with a store of Markdown files for each user."""

from strands.memory import MemoryManager
from strands.storage import LocalFileStorage
from strands.vended_memory_stores.file_memory_store import FileMemoryStore

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.memory
    user, storage = task.memory.user, LocalFileStorage(str(task.state_dir))
    if task.memory.action == "erase":
        for key in await storage.list(f"memory/{user}/"):
            await storage.delete(key)
        return Answer(None)
    store = FileMemoryStore(name=user, storage=storage, extraction=task.tuned)
    manager = MemoryManager(stores=[store], add_tool_config=not task.tuned)
    answer = await adapter.run(adapter.build(task, memory_manager=manager), task)
    await manager.flush()
    return answer
