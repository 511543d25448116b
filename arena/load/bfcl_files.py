"""The Berkeley Function Calling Leaderboard's files, from its wheel or from a folder."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arena.errors import UsageError
from arena.load.files import MAX_FILE_BYTES, Problems, read_text
from arena.load.json_lines import parse_lines

SETS = ("simple", "multiple", "parallel", "parallel_multiple")
_FILE = re.compile(rf"(?:^|/)(possible_answer/)?BFCL_v\d+_({'|'.join(SETS)})(?:_python)?\.json$")
_CURE = "name the wheel that `pip download --no-deps bfcl-eval` saves, or its unpacked folder"

Row = dict[str, Any]


def read_sets(path: Path) -> Iterator[tuple[str, Row, Row | None]]:
    """Each question, after the name of its set and before its answer."""
    found: dict[tuple[str, bool], list[Row]] = {}
    for match, text in _files(path):
        if (key := (match[2], bool(match[1]))) in found:
            raise UsageError(f"{path}: holds the set {match[2]} twice; name just one release")
        found[key] = _rows(text, path / match.string)
    if not any((name, False) in found for name in SETS):
        raise UsageError(f"{path}: holds none of BFCL's sets {', '.join(SETS)}; {_CURE}")
    for name in SETS:
        if (name, False) in found and (name, True) not in found:
            raise UsageError(f"{path}: the set {name} has no file in possible_answer/; {_CURE}")
        answers = {row["id"]: row for row in found.get((name, True), ())}
        for question in found.get((name, False), ()):
            yield name, question, answers.get(question["id"])


def _files(path: Path) -> Iterator[tuple[re.Match[str], str]]:
    if path.is_dir():
        for file in sorted(path.rglob("BFCL_v*.json")):
            if match := _FILE.search(file.relative_to(path).as_posix()):
                yield match, read_text(file)
        return
    try:
        with zipfile.ZipFile(path) as wheel:
            for member in wheel.infolist():
                if match := _FILE.search(member.filename):
                    if member.file_size > MAX_FILE_BYTES:
                        raise ValueError(f"{member.filename} is too large")
                    yield match, wheel.read(member).decode("utf-8-sig")
    except (OSError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"{path}: cannot be read ({cause}); {_CURE}") from None


def _rows(text: str, path: Path) -> list[Row]:
    problems = Problems()
    rows = dict(parse_lines(text, path, problems))
    if problems:
        raise UsageError(problems[0])
    for number, row in rows.items():
        if not isinstance(row, dict) or not isinstance(row.get("id"), str):
            raise UsageError(f"{path}:{number}: must be an object with an id; {_CURE}")
    return list(rows.values())
