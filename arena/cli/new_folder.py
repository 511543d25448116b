"""Writing a folder for the user, never over anything of hers."""

import os
from collections.abc import Mapping
from pathlib import Path

from arena import paths
from arena.errors import UsageError


def template(name: str) -> dict[str, str]:
    files = sorted((paths.PACKAGE / "templates" / name).iterdir())
    return {file.name: file.read_text(encoding="utf-8") for file in files if file.is_file()}


def check_new_folder(folder: Path) -> None:
    if os.path.lexists(folder) and not folder.is_dir():
        raise UsageError(f"{folder}: cannot be written, as it is no folder; name another")
    if folder.is_dir() and any(folder.iterdir()):
        raise UsageError(f"{folder}: not empty, and nothing is overwritten; name a new folder")


def write_new_folder(folder: Path, files: Mapping[str, str]) -> None:
    try:
        check_new_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            with open(folder / name, "x", encoding="utf-8", errors="backslashreplace") as file:
                file.write(text)
    except OSError as error:
        raise UsageError(
            f"{folder}: cannot be written ({error.strerror}); name another folder"
        ) from None
