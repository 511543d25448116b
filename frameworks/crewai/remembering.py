"""A crew with a Memory, of which each user has a scope."""

from contextlib import closing

# Most of the cost of importing LanceDB, paid once, before workers are forked.
import lance_namespace  # noqa: F401
from crewai import Crew, Memory
from crewai import Task as CrewTask
from crewai.memory.storage.qdrant_edge_storage import QdrantEdgeStorage

from arena.adapter import Answer, Task

from . import adapter


def run(task: Task) -> Answer:
    assert task.memory
    embedder = {"api_key": task.model.api_key, "api_base": task.memory.embedding_url}
    folder = str(task.state_dir / "memory")
    memory = Memory(
        llm=adapter.connect(task.model),
        embedder={"provider": "openai", "config": embedder},
        storage=QdrantEdgeStorage(folder) if task.tuned else folder,
    )
    with closing(memory):
        scope = memory.scope(f"/user/{task.memory.user}")
        if task.memory.action == "erase":
            scope.forget()
            return Answer(None)
        agent = adapter.build(task)
        assignment = CrewTask(description=task.input, expected_output="The answer.", agent=agent)
        crew = Crew(agents=[agent], tasks=[assignment], memory=scope, stream=task.model.stream)
        return adapter.kickoff(crew, task)
