"""What a CI server reads: a JUnit file, and GitHub's job summary."""

import os
import re
import sys
from pathlib import Path

from arena.errors import UsageError
from arena.outputs import Kind, check_file, replace_file
from arena.report.tables import SCORECARDS
from arena.report.text import visible
from arena.run.folder import HISTORIES, ITEMS, RUN, TRIALS, RunFolder

_SUMMARY = "GITHUB_STEP_SUMMARY"
_LARGEST_SUMMARY = 1_000_000
"""GitHub shows nothing of a step's summary once it passes 1 MiB."""
_CUT = b"\n\n(Cut short here.)"
_JUNIT = Kind(
    "Arena's JUnit XML",
    re.compile(rb'<\?xml [^>]*>\s*<testsuites name="arena" tests=').match,
    "choose another --junit",
)


def check_junit(path: Path, out: Path | None) -> None:
    check_file(path, _JUNIT)
    if out:
        folder = Path(os.path.realpath(out))
        own = (folder / name for name in (RUN, ITEMS, TRIALS, HISTORIES, *SCORECARDS))
        if Path(os.path.realpath(path)) in (folder, *folder.parents, *own):
            raise UsageError(f"{path}: the run itself needs that path; {_JUNIT.cure}")


def report_run(folder: RunFolder, junit: Path | None, strict: bool) -> None:
    if junit:
        from arena.report.junit import junit_xml

        replace_file(junit, junit_xml(folder.trials(), strict).decode(), _JUNIT)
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
