"""Memory files, through a context provider whose scope is the user."""

from agent_framework import FileMemoryProvider, FileSystemAgentFileStore

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.memory
    store = FileSystemAgentFileStore(task.state_dir / task.memory.user)
    if task.memory.action == "erase":
        for folder in await store.list_children():
            for file in await store.list_children(folder.name):
                await store.delete(f"{folder.name}/{file.name}")
        return Answer(None)
    provider = FileMemoryProvider(store, scope=task.memory.user)
    return await adapter.run(adapter.build(task, context_providers=[provider]), task)
