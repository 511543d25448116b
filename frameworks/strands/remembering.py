"""A MemoryManager, with a store of Markdown files for each user."""

from strands.memory import MemoryManager
from strands.storage import LocalFileStorage
from strands.vended_memory_stores.file_memory_store import FileMemoryStore

from arena.adapter import Task


def memory_manager(task: Task) -> MemoryManager:
    assert task.memory
    storage = LocalFileStorage(str(task.state_dir))
    store = FileMemoryStore(name=task.memory.user, storage=storage, extraction=task.tuned)
    return MemoryManager(stores=[store], add_tool_config=not task.tuned)


async def erase(task: Task) -> None:
    assert task.memory
    storage = LocalFileStorage(str(task.state_dir))
    for key in await storage.list(f"memory/{task.memory.user}/"):
        await storage.delete(key)
