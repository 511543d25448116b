"""A memory file in LangGraph's store, through the middleware of Deep Agents."""

from contextlib import AsyncExitStack
from typing import Any

from deepagents.backends import StoreBackend
from deepagents.middleware import FilesystemMiddleware, MemoryMiddleware
from langgraph.store.base import TTLConfig
from langgraph.store.sqlite import AsyncSqliteStore

from arena.adapter import Task


async def memory(task: Task, stack: AsyncExitStack) -> list[Any]:
    """Opens the user's memory, and empties it if the task is to erase her."""
    assert task.memory
    namespace, lifetime = ("memories", task.memory.user), task.memory.lifetime
    ttl = TTLConfig(default_ttl=lifetime / 60) if lifetime else None
    opening = AsyncSqliteStore.from_conn_string(str(task.state_dir / "store.db"), ttl=ttl)
    store = await stack.enter_async_context(opening)
    await store.setup()
    if "memory_expiry" in task.needs:
        await store.sweep_ttl()
    if task.memory.action == "erase":
        for item in await store.asearch(namespace):
            await store.adelete(item.namespace, item.key)
    backend = StoreBackend(store=store, namespace=lambda _: namespace)
    return [
        MemoryMiddleware(backend=backend, sources=["/AGENTS.md"]),
        FilesystemMiddleware(backend=backend, tools=["read_file", "write_file", "edit_file"]),
    ]
