"""Finds an arena's folder, and reads its three files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arena import paths
from arena.errors import UsageError, suggest
from arena.load.compiler import CONFIG, DATASET, SCRIPT, Compiler
from arena.load.files import Problems, check_format, read_json, read_text, read_toml
from arena.load.json_lines import parse_lines
from arena.load.recorded import RECORDING, load_recorded
from arena.scenario.items import Arena

BUNDLED = "bundled:"


def bundled_arenas() -> dict[str, Path]:
    return paths.folders_with(paths.ARENAS, CONFIG)


def find_arena(name: str) -> Path:
    bundled, here = bundled_arenas(), Path(name)
    if name in bundled and (here / CONFIG).is_file() and not here.samefile(bundled[name]):
        raise UsageError(
            f"{name!r} is both a bundled arena and a folder here; "
            f"write ./{name} for the folder, or {BUNDLED}{name} for the other"
        )
    if folder := bundled.get(name.removeprefix(BUNDLED)):
        return folder
    if here.is_dir():
        return here
    cure = suggest(name.removeprefix(BUNDLED), bundled)
    raise UsageError(f"no arena or folder named {name!r}; {cure}")


def load_arena(folder: Path) -> Arena:
    compiler, config = Compiler(folder), {}
    problems = compiler.problems
    with problems.gathered():
        config = read_toml(folder / CONFIG)
        check_format(config, folder / CONFIG)
    if "app" in config or (not config and (folder / RECORDING).exists()):
        lines = list(_lines(folder / DATASET, problems))
        problems.raise_if_any()
        return load_recorded(folder, config, lines)
    compiler.configure(config)
    with problems.gathered():
        compiler.take_scripts(read_json(folder / SCRIPT) if (folder / SCRIPT).exists() else {})
    for number, raw in _lines(folder / DATASET, problems):
        compiler.add(raw, number)
    return compiler.finish(folder.resolve().name)


def _lines(path: Path, problems: Problems) -> Iterator[tuple[int, Any]]:
    text = ""
    with problems.gathered():
        text = read_text(path)
    return parse_lines(text, path, problems)
