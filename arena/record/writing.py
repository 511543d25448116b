"""A recording as an arena's files, laid out for a person to read and edit."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from arena import records
from arena.load.compiler import CONFIG, DATASET
from arena.load.recorded import FILES, RECORDING
from arena.outputs import write_atomically
from arena.scenario.items import Limits
from arena.scenario.recording import App, Recording


def write_arena(
    folder: Path, app: App, limits: Limits, recording: Recording, lines: Iterable[dict[str, Any]]
) -> None:
    top = {"format": 1, "description": f"A recorded run of {app.command}"}
    settings = {key: value for key, value in records.plain(app).items() if value or key == "folder"}
    tables = {"": top, "[app]\n": settings, "[limits]\n": records.plain(limits)}
    config = (heading + "".join(map(_assignment, t.items())) for heading, t in tables.items() if t)
    whole = json.dumps(recording, default=records.plain, indent=2, ensure_ascii=False)
    write_atomically(folder / RECORDING, whole + "\n")
    write_atomically(folder / DATASET, "".join(f"{_value(line, ':')}\n" for line in lines))
    write_atomically(folder / CONFIG, "\n".join(config))


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / FILES / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / FILES / name).write_bytes(content)


def _assignment(pair: tuple[str, Any]) -> str:
    return f"{pair[0]} = {_value(pair[1], ' =')}\n"


def _value(value: Any, equals: str) -> str:
    """JSON's strings, numbers and lists are TOML's too, but for one control character."""
    text = json.dumps(value, ensure_ascii=False, separators=(", ", f"{equals} "))
    return text.replace("\x7f", "\\u007f")
