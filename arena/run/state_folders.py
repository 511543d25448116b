"""Each trial's folder for what its subject stores."""

import contextlib
import itertools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path


class StateFolders:
    """One that stayed empty is renamed for the next trial, at a tenth of the cost of a new one."""

    def __init__(self, place: Path) -> None:
        self._place, self._names = place, map(str, itertools.count())
        self._spare: list[Path] = []

    @contextlib.contextmanager
    def new(self) -> Iterator[Path]:
        folder = self._place / next(self._names)
        if not self._reused(folder):
            (folder := self._place / next(self._names)).mkdir()
        try:
            yield folder
        finally:
            self._spare.append(folder)

    def _reused(self, folder: Path) -> bool:
        """It is looked into under its new name, since a late writer knows only the old one."""
        with contextlib.suppress(IndexError, OSError):
            os.rename(self._spare.pop(), folder)
            if not os.listdir(folder):
                return True
            shutil.rmtree(folder, ignore_errors=True)
        return False
