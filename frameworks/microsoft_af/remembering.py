"""Memory files, through a context provider whose scope is the user."""

from agent_framework import FileMemoryProvider, FileSystemAgentFileStore

from arena.adapter import Answer, Task


def memory(task: Task) -> FileMemoryProvider:
    assert task.memory
    store = FileSystemAgentFileStore(task.state_dir / task.memory.user)
    return FileMemoryProvider(store, scope=task.memory.user)


async def erase(task: Task) -> Answer:
    store = memory(task).store
    for folder in await store.list_children():
        for file in await store.list_children(folder.name):
            await store.delete(f"{folder.name}/{file.name}")
    return Answer(None)
