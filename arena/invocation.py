"""How to spell Arena, and a path, in a command that is offered to the user."""

import sys
from pathlib import Path


def program() -> str:
    """As she typed it."""
    if Path(sys.argv[0]).name == "arena":
        return "arena"
    return f"{Path(next(iter(sys.orig_argv), 'python')).name} -m arena"


def from_here(path: Path) -> str | None:
    """None for a path outside the working folder, which may hold a person's name."""
    whole, here = path.resolve(), Path.cwd().resolve()
    return whole.relative_to(here).as_posix() if whole.is_relative_to(here) else None
