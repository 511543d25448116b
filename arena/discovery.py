"""Finds the folders below arena/features. Nothing else in the core knows which there are."""

import importlib
from functools import cache

from arena import paths


@cache
def import_parts(name: str) -> None:
    """Imports the module of that name from each feature that has one. Its classes register."""
    for file in sorted(paths.PACKAGE.glob(f"features/*/{name}.py")):
        importlib.import_module(f"arena.features.{file.parent.name}.{name}")
