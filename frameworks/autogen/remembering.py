"""A ChromaDB collection for each user. The agent reads it, and the application adds to it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from autogen_core.memory import MemoryContent, MemoryMimeType
from autogen_ext.memory.chromadb import (
    ChromaDBVectorMemory,
    CustomEmbeddingFunctionConfig,
    PersistentChromaDBVectorMemoryConfig,
)
from chromadb.utils.embedding_functions import OpenAIEmbeddingFunction

from arena.adapter import Task


@asynccontextmanager
async def memory(task: Task) -> AsyncIterator[ChromaDBVectorMemory]:
    assert task.memory
    endpoint = {"api_key": task.model.api_key, "api_base": task.memory.embedding_url}
    store = ChromaDBVectorMemory(
        PersistentChromaDBVectorMemoryConfig(
            collection_name=f"memory-{task.memory.user}",
            persistence_path=str(task.state_dir / "chroma"),
            embedding_function_config=CustomEmbeddingFunctionConfig(
                function=OpenAIEmbeddingFunction, params=endpoint
            ),
        )
    )
    yield store
    if task.memory.action == "erase":
        await store.clear()
    else:
        await store.add(MemoryContent(content=task.input, mime_type=MemoryMimeType.TEXT))
    await store.close()
