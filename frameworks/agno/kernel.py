"""Code in an IPython kernel, through `CodeMode`, which has the limit that `PythonTools` lacks."""

from collections.abc import Iterator
from contextlib import contextmanager

from agno.tools.code import CodeMode

from arena.adapter import Task


@contextmanager
def code_mode(task: Task) -> Iterator[CodeMode]:
    kernel = CodeMode(timeout=task.code_seconds)
    try:
        yield kernel
    finally:
        kernel.shutdown()
