"""GitHub's job summary."""

import os

from arena.cli import warn
from arena.run.folder import RunFolder

_SUMMARY = "GITHUB_STEP_SUMMARY"
_LARGEST_SUMMARY = 1_000_000
"""GitHub shows nothing of a step's summary once it passes 1 MiB."""
_CUT = b"\n\n(Cut short here.)"


def add_run_to_summary(folder: RunFolder, strict: bool) -> None:
    if os.environ.get(_SUMMARY):
        from arena.report.summary import run_summary

        add_to_summary(run_summary(folder, strict))


def add_to_summary(markdown: str) -> None:
    """A summary that cannot be written never changes a command's exit status."""
    if not (path := os.environ.get(_SUMMARY)):
        return
    data = markdown.encode(errors="backslashreplace")
    try:
        with open(path, "ab") as file:
            room = max(0, _LARGEST_SUMMARY - file.tell())
            file.write(data if len(data) <= room else data[:room].rpartition(b"\n")[0] + _CUT)
            file.write(b"\n\n")
    except OSError as error:
        warn(f"warning: {_SUMMARY}: {path}: {error.strerror}")
