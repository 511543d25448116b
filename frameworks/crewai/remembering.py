"""A Memory, of which each user has a scope."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

# Most of the cost of importing LanceDB, paid once, before workers are forked.
import lance_namespace  # noqa: F401
from crewai import Memory
from crewai.memory.memory_scope import MemoryScope
from crewai.memory.storage.qdrant_edge_storage import QdrantEdgeStorage

from arena.adapter import Task

from .adapter import connect


@contextmanager
def users_scope(task: Task) -> Iterator[MemoryScope]:
    assert task.memory
    embedder = {"api_key": task.model.api_key, "api_base": task.memory.embedding_url}
    folder = str(task.state_dir / "memory")
    memory = Memory(
        llm=connect(task),
        embedder={"provider": "openai", "config": embedder},
        storage=QdrantEdgeStorage(folder) if "qdrant" in task.settings else folder,
    )
    with closing(memory):
        yield memory.scope(f"/user/{task.memory.user}")
