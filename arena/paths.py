"""Where the bundled data and the user's cache are."""

import os
from pathlib import Path

PACKAGE = Path(__file__).parent
_DATA = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parent
ARENAS = _DATA / "arenas"
FRAMEWORKS = _DATA / "frameworks"
RUNS = Path("runs")
RESULTS = Path("results")


def cache() -> Path:
    if chosen := os.environ.get("ARENA_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "arena"


def folders_with(root: Path, marker: str) -> dict[str, Path]:
    """Arenas and frameworks are found by their own files; there is no central list."""
    return {file.parent.name: file.parent for file in sorted(root.glob(f"*/{marker}"))}
