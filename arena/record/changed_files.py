"""What the real run did to the application's folder, which each trial must start without."""

import filecmp
import os
from dataclasses import dataclass
from pathlib import Path

from arena.subjects.app.files import Snapshot, survey
from arena.subjects.app.installation import SOURCES, Installation
from arena.subjects.app.variables import is_dotenv

_SET_UP = ("uv.lock", "poetry.lock", "package-lock.json")
"""A launcher writes these, and could not write them again with no network."""


@dataclass(frozen=True, slots=True)
class ChangedFiles:
    created: tuple[str, ...]
    earlier: dict[str, Path]
    """For each file that was changed or removed, a copy from before."""


def changed_files(installation: Installation, before: Snapshot, draft: Path) -> ChangedFiles:
    folder = installation.folder
    after = survey(folder, installation.app.shared)
    new = {name for name in after.keys() - before.states.keys() if after[name].kind != "shared"}
    # A folder that was made for the arena is ours, and not the run's.
    new -= {os.path.relpath(each, folder) for each in draft.resolve().parents}
    created = (name for name in sorted(new) if os.path.dirname(name) not in new)
    earlier = {
        name: before.place / name
        for name, state in before.states.items()
        if state.kind == "file" and after.get(name) != state and _is_data(name)
        if not (
            (folder / name).is_file() and filecmp.cmp(before.place / name, folder / name, False)
        )
    }
    return ChangedFiles(tuple(filter(_is_data, created)), earlier)


def _is_data(name: str) -> bool:
    """A source file that changed was edited meanwhile, and a file of variables holds secrets."""
    return not (name.endswith((*SOURCES, *_SET_UP)) or is_dotenv(name))
