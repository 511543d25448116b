"""Skills from a folder, through the middleware of Deep Agents."""

from deepagents.backends import FilesystemBackend
from deepagents.middleware import FilesystemMiddleware, SkillsMiddleware

from arena.adapter import Answer, Task

from . import adapter


def run(task: Task) -> Answer:
    assert task.skills
    backend = FilesystemBackend(task.skills.parent)
    middleware: list[adapter.Middleware] = [
        SkillsMiddleware(backend=backend, sources=[f"/{task.skills.name}/"]),
        FilesystemMiddleware(backend=backend, tools=["read_file"]),
    ]
    return adapter.run(adapter.build(task, middleware), task)
