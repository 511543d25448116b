"""Files as editors save them, to plain data."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arena.errors import UsageError
from arena.load.syntax import Mistake, json_mistake, toml_mistake

MAX_FILE_BYTES = 256 * 2**20
MAX_NESTING = 100


class Problems(list[str]):
    """Gathers what is wrong, so that one attempt reports all of it."""

    @contextmanager
    def gathered(self) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            self.extend(error.problems)

    def raise_if_any(self) -> None:
        if self:
            raise UsageError(*dict.fromkeys(self))


class NotJson(UsageError):
    """For a cause that Arena can name."""

    def __init__(self, path: Path, mistake: Mistake) -> None:
        super().__init__(_explained(path, "JSON", mistake))
        self.mistake = mistake


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"{path}: larger than {MAX_FILE_BYTES >> 20} MiB; split it")
        data = path.read_bytes()
    except FileNotFoundError:
        raise UsageError(f"{path}: no such file; create it") from None
    except OSError as error:
        raise UsageError(f"{path}: cannot be read ({error.strerror})") from None
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}:{line}: not UTF-8 text; save the file as UTF-8") from None
    return re.sub(r"\r\n?", "\n", text)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        if isinstance(error, tomllib.TOMLDecodeError) and (mistake := toml_mistake(text, error)):
            raise UsageError(_explained(path, "TOML", mistake)) from None
        raise UsageError(f"{path}: not valid TOML: {error}; correct it") from None
    _check_values(data, str(path))
    return data


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def parse_json(text: str, path: Path, line: int | None = None) -> Any:
    place = f"{path}:{line}" if line else str(path)
    try:
        data = json.loads(text, object_pairs_hook=_without_repeats, parse_constant=_refuse)
    except json.JSONDecodeError as error:
        if mistake := json_mistake(error):
            raise NotJson(path, mistake._replace(line=line or mistake.line)) from None
        where = f"{path}:{line or error.lineno}"
        cure = "each line must be one whole JSON object" if line else "correct it"
        raise UsageError(
            f"{where}: not valid JSON at column {error.colno} ({error.msg}); {cure}"
        ) from None
    except RecursionError:
        raise UsageError(f"{place}: nested more than {MAX_NESTING} deep; flatten it") from None
    except ValueError as error:
        raise UsageError(f"{place}: {error}") from None
    _check_values(data, place)
    return data


def check_format(data: dict[str, Any], path: Path) -> None:
    if "format" not in data:
        raise UsageError(f"{path}: 'format' is missing; set it to 1")
    if data["format"] != 1:
        raise UsageError(f"{path}: format {data['format']!r} is unknown; use 1, or upgrade Arena")


def _explained(path: Path, language: str, mistake: Mistake) -> str:
    return f"{path}:{mistake.line}: not valid {language} at column {mistake.column}: {mistake.text}"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f"the key {key!r} stands twice in one object; remove one")
        data[key] = value
    return data


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON; write a number or null")


def _check_values(value: Any, place: str, depth: int = 0) -> None:
    if isinstance(value, dict | list):
        if depth > MAX_NESTING:
            raise UsageError(f"{place}: nested more than {MAX_NESTING} deep; flatten it")
        for member in value.values() if isinstance(value, dict) else value:
            _check_values(member, place, depth + 1)
    elif not isinstance(value, str | int | float | None):
        raise UsageError(f"{place}: {value} is a date or time, which JSON lacks; put it in quotes")
