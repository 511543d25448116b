"""JSON Lines. A mistake that spoils many lines is reported once."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from arena.errors import UsageError
from arena.load.files import NotJson, Problems, parse_json
from arena.load.syntax import fence_in

_ARRAY = re.compile(r"\s*\[(?!\s*\[)")
_INSIDE_AN_OBJECT = re.compile(r"""\s*(?:["'“‘}\]]|\w+\s*:)""")
_AN_ARRAY = (
    "a JSON array, but this file takes one object on each line; remove the outer brackets and "
    "the commas between the objects, as `jq -c '.[]'` does"
)
_SPREAD = (
    "an object that is spread over several lines, but this file takes one on each line; "
    "join the lines of each, as `jq -c .` does"
)


def parse_lines(text: str, path: Path, problems: Problems) -> Iterator[tuple[int, Any]]:
    """Each line that can be read, with its number."""
    if fence := fence_in(text):
        problems.extend(NotJson(path, fence).problems)
        return
    lines = _numbered(text)
    alike: dict[str, list[NotJson]] = defaultdict(list)
    for index, (number, line) in enumerate(lines):
        try:
            value = parse_json(line, path, number)
        except UsageError as error:
            if layout := _wrong_layout(lines, index):
                problems.append(f"{path}:{number}: {layout}")
                break
            if isinstance(error, NotJson):
                alike[error.mistake.text].append(error)
            else:
                problems.extend(error.problems)
        else:
            if len(lines) == 1 and isinstance(value, list):
                problems.append(f"{path}:{number}: {_AN_ARRAY}")
            else:
                yield number, value
    for first, *others in alike.values():
        more = f"{len(others)} more line{'s' * (len(others) > 1)}"
        problems.append(f"{first}, here and on {more}" if others else str(first))


def usual_cause(text: str, path: Path, number: int) -> str | None:
    """Why the line with this number cannot be read, if that has a name."""
    lines = [each for each in _numbered(text) if each[0] >= number]
    if not lines:
        return None
    try:
        parse_json(lines[0][1], path, number)
    except UsageError as error:
        if layout := _wrong_layout(lines, 0):
            return f"{path}:{number}: {layout}"
        return str(error) if isinstance(error, NotJson) else None
    return None


def _numbered(text: str) -> list[tuple[int, str]]:
    # Not splitlines(), which also splits at characters that JSON strings may hold.
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def _wrong_layout(lines: list[tuple[int, str]], index: int) -> str | None:
    """Of a line that cannot be read: whether it opens a value that the next lines go on with."""
    line, following = lines[index][1].strip(), lines[index + 1 : index + 2]
    if _ARRAY.match(line) and not (following and line.endswith("]")):
        return _AN_ARRAY
    if not line.startswith("{") or not following:
        return None
    if line == "{" or _INSIDE_AN_OBJECT.match(following[0][1]):
        return _SPREAD
    # Otherwise it may just be cut short, and the next line an object of its own.
    if line.endswith(("[", ":", "},")) and line.count("{") > line.count("}"):
        try:
            json.JSONDecoder().raw_decode(
                "\n".join(t for _, t in islice(lines, index, None)).strip()
            )
        except (ValueError, RecursionError):
            return None
        return _SPREAD
    return None
