"""Skills from a folder, through the middleware of Deep Agents."""

from pathlib import Path
from typing import Any

from deepagents.backends import FilesystemBackend
from deepagents.middleware import FilesystemMiddleware, SkillsMiddleware


def skills(folder: Path) -> list[Any]:
    backend = FilesystemBackend(folder.parent)
    return [
        SkillsMiddleware(backend=backend, sources=[f"/{folder.name}/"]),
        FilesystemMiddleware(backend=backend, tools=["read_file"]),
    ]
