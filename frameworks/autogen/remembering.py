"""A ChromaDB collection for each user. The agent reads it, and the application adds to it."""

from autogen_agentchat.agents import AssistantAgent
from autogen_core.memory import MemoryContent, MemoryMimeType
from autogen_ext.memory.chromadb import (
    ChromaDBVectorMemory,
    CustomEmbeddingFunctionConfig,
    PersistentChromaDBVectorMemoryConfig,
)
from chromadb.utils.embedding_functions import OpenAIEmbeddingFunction

from arena.adapter import Answer, Task

from .adapter import complete
from .models import model_client


async def run(task: Task) -> Answer:
    assert task.memory
    endpoint = {"api_key": task.model.api_key, "api_base": task.memory.embedding_url}
    memory = ChromaDBVectorMemory(
        PersistentChromaDBVectorMemoryConfig(
            collection_name=f"memory-{task.memory.user}",
            persistence_path=str(task.state_dir / "chroma"),
            embedding_function_config=CustomEmbeddingFunctionConfig(
                function=OpenAIEmbeddingFunction, params=endpoint
            ),
        )
    )
    if task.memory.action == "erase":
        await memory.clear()
        return Answer(None)
    agent = AssistantAgent(
        "assistant",
        model_client(task.model, late_system=True),
        system_message=task.system_prompt or None,
        memory=[memory],
        model_client_stream=task.model.stream,
    )
    answer = await complete(agent, task)
    await memory.add(MemoryContent(content=task.input, mime_type=MemoryMimeType.TEXT))
    await memory.close()
    return answer
