"""What a CI server reads: a JUnit file, and GitHub's job summary."""

import os
import sys
from pathlib import Path

from arena.errors import UsageError
from arena.report.text import visible
from arena.run.folder import RunFolder

_SUMMARY = "GITHUB_STEP_SUMMARY"
_LARGEST_SUMMARY = 1_000_000
"""GitHub shows nothing of a step's summary once it passes 1 MiB."""
_CUT = b"\n\n(Cut short here.)"


def check_writable(path: Path, option: str) -> None:
    """Before the work, so that none is lost. It creates nothing: --out must still be empty."""
    parent = next(each for each in path.absolute().parents if each.exists())
    target = path if path.exists() else parent
    if path.is_dir() or not parent.is_dir() or not os.access(target, os.W_OK):
        raise UsageError(f"{path}: cannot be written as a file; choose another {option}")


def write_file(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def report_run(folder: RunFolder, junit: Path | None, strict: bool) -> None:
    if junit:
        from arena.report.junit import junit_xml

        write_file(junit, junit_xml(folder.trials(), strict))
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
        print(visible(f"warning: {_SUMMARY}: {path}: {error.strerror}"), file=sys.stderr)
