"""Starting and checking the user's own arenas and adapters. Nothing of hers is overwritten."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from arena import paths
from arena.errors import UsageError
from arena.load.arenas import bundled_arenas, find_arena, load_arena
from arena.load.bfcl import import_bfcl
from arena.load.compiler import DATASET, SCRIPT
from arena.load.files import Problems
from arena.report.text import counted, visible
from arena.subjects.frameworks import MANIFEST, bundled_frameworks, load_framework


def validate(names: Sequence[str], say: Callable[[str], None]) -> None:
    """No names means all that is bundled. One UsageError holds every problem."""
    problems, frameworks = Problems(), bundled_frameworks()
    arenas = {} if names else bundled_arenas()
    for name in names or [*arenas, *frameworks]:
        with problems.gathered():
            if name not in arenas and (name in frameworks or Path(name, MANIFEST).exists()):
                load_framework(frameworks.get(name, Path(name)))
                say(f"{name}: ok")
            else:
                arena = load_arena(arenas.get(name) or find_arena(name))
                say(f"{name}: ok, {counted(len(arena.items), 'item')}")
    problems.raise_if_any()


def write_template(name: str, folder: Path, more: Mapping[str, str] | None = None) -> list[str]:
    """Returns the names of its files."""
    sources = sorted((paths.PACKAGE / "templates" / name).iterdir())
    files = {file.name: file.read_text(encoding="utf-8") for file in sources if file.is_file()}
    files |= more or {}
    try:
        check_new(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for each, text in files.items():
            with open(folder / each, "x", encoding="utf-8", errors="backslashreplace") as file:
                file.write(text)
    except OSError as error:
        raise UsageError(
            f"{folder}: cannot be written ({error.strerror}); name another folder"
        ) from None
    return list(files)


def write_bfcl(source: Path, folder: Path, say: Callable[[str], None]) -> tuple[int, int]:
    """Returns how many items were written and skipped."""
    check_new(folder)
    imported = import_bfcl(source)
    skipped = [visible(f"{name}: {reason}") for name, reason in imported.skipped]
    for line in skipped:
        say(f"skipped {line}")
    if not imported.items:
        raise UsageError(f"{source}: holds no item that can be used; name another release")
    scripts = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in imported.scripts.items())
    files = {
        DATASET: "".join(json.dumps(item) + "\n" for item in imported.items),
        SCRIPT: "{\n" + ",\n".join(scripts) + "\n}\n",
        "skipped.txt": "".join(f"{line}\n" for line in skipped),
    }
    write_template("bfcl", folder, files)
    return len(imported.items), len(skipped)


def check_new(folder: Path) -> None:
    if os.path.lexists(folder) and not folder.is_dir():
        raise UsageError(f"{folder}: cannot be written, as it is no folder; name another")
    if folder.is_dir() and any(folder.iterdir()):
        raise UsageError(f"{folder}: not empty, and nothing is overwritten; name a new folder")
