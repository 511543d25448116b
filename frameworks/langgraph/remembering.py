"""A memory file in LangGraph's store, through the middleware of Deep Agents."""

from deepagents.backends import StoreBackend
from deepagents.middleware import FilesystemMiddleware, MemoryMiddleware
from langgraph.store.base import TTLConfig
from langgraph.store.sqlite import SqliteStore

from arena.adapter import Answer, Task

from . import adapter


def run(task: Task) -> Answer:
    assert task.memory
    namespace, lifetime = ("memories", task.memory.user), task.memory.lifetime
    ttl = TTLConfig(default_ttl=lifetime / 60) if lifetime else None
    with SqliteStore.from_conn_string(str(task.state_dir / "store.db"), ttl=ttl) as store:
        store.setup()
        if "memory_expiry" in task.needs:
            store.sweep_ttl()
        if task.memory.action == "erase":
            for item in store.search(namespace):
                store.delete(item.namespace, item.key)
            return Answer(None)
        backend = StoreBackend(store=store, namespace=lambda _: namespace)
        middleware: list[adapter.Middleware] = [
            MemoryMiddleware(backend=backend, sources=["/AGENTS.md"]),
            FilesystemMiddleware(backend=backend, tools=["read_file", "write_file", "edit_file"]),
        ]
        return adapter.run(adapter.build(task, middleware), task)
