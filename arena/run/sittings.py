"""When and where a run was made, so that `diff` can tell its own values from a prompt's.

A run has a sitting for its start, for each `--resume` and for each merged shard. Folders and
literals are stored as digests, which recognise a text and do not give it away.
"""

import contextlib
import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from arena import paths
from arena.run.folder import RunFolder
from arena.run.plan import Plan

LONG_ID = (
    r"[0-9a-fA-F]{8}(?:[-_][0-9a-fA-F]{4}){3}[-_][0-9a-fA-F]{12}"
    r"|(?<![0-9a-f])(?=\d*[a-f]|\d{24})[0-9a-f]{16,}"
)
SHORT_ID = (
    r"\b(?:call|toolu|tooluse|msg|resp|run|req)[-_](?:\d\d_)?"
    r"(?:(?=[a-f]*\d)[0-9a-f]{8,}|(?=[\w-]*\d[A-Za-z]|[\w-]*[a-z][A-Z]{2})[\w-]{8,})\b"
)
LOOPBACK = r"(?:127[._]0[._]0[._]1|localhost)[:_]\d+"
_LITERAL = re.compile(f"{SHORT_ID}|{LONG_ID}|{LOOPBACK}")
_LARGEST_SOURCE = 1 << 20


@contextlib.contextmanager
def sitting(folder: RunFolder, plan: Plan) -> Iterator[None]:
    """One that was killed is left with no `ended`."""
    now = datetime.now().astimezone()
    record: dict[str, Any] = {
        "started": _now() if any(folder.trials()) else folder.info["started"],
        "utc_offset": now.strftime("%z"),
        "folders": {folder_key(place): role for place, role in _folders(folder, plan)},
        "literals": sorted({digest(each) for each in _literals(plan)}),
    }
    folder.info.setdefault("sittings", []).append(record)
    folder.save_info()
    try:
        yield
    finally:
        record["ended"] = _now()
        with contextlib.suppress(OSError):  # A full disk has been reported by then.
            folder.save_info()


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


def folder_key(place: str) -> str:
    """The length says how much of a longer path to try."""
    return f"{len(place)}:{digest(place)}"


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _folders(folder: RunFolder, plan: Plan) -> Iterator[tuple[str, str]]:
    """Of a folder with two roles, the later counts."""
    own: list[str | Path] = [".", folder.path, paths.cache(), paths.PACKAGE.parent]
    own += [sys.prefix, sys.base_prefix, *(arena.folder for arena in plan.arenas)]
    own += [entry.framework.folder for entry in plan.entries]
    own += [entry.framework.own_folder for entry in plan.entries]
    own += [file.parent for file in _programs(plan)]
    roles = [(tempfile.gettempdir(), "tmp"), (os.path.expanduser("~"), "home")]
    for place, role in (*roles, *((each, "folder") for each in own)):
        spellings = {os.path.abspath(place), os.path.realpath(place)} - {"/"}
        yield from ((each, role) for each in sorted(spellings))


def _programs(plan: Plan) -> list[Path]:
    named = [Path(word) for entry in plan.entries for word in entry.command if os.path.isfile(word)]
    applications = (each for entry in plan.entries for each in entry.applications.values())
    return named + [file for each in applications for file in each.programs]


def _literals(plan: Plan) -> Iterator[str]:
    """What looks generated, but stands in the subject's source."""
    adapters = (entry.framework.folder for entry in plan.entries if not entry.is_program)
    for file in (*_programs(plan), *(file for each in adapters for file in each.glob("*"))):
        with contextlib.suppress(OSError, UnicodeDecodeError):
            if file.is_file() and file.stat().st_size <= _LARGEST_SOURCE and _is_source(file):
                yield from _LITERAL.findall(file.read_text(encoding="utf-8"))


def _is_source(file: Path) -> bool:
    return not file.name.startswith(".") and "requirements" not in file.name
