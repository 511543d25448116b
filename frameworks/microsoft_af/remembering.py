"""Memory files, through a context provider whose scope is the user."""

from agent_framework import FileMemoryProvider, FileSystemAgentFileStore

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.memory
    provider = FileMemoryProvider(FileSystemAgentFileStore(task.state_dir), scope=task.memory.user)
    return await adapter.run(adapter.build(task, context_providers=[provider]), task)
