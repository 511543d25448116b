"""Finds an arena's folder, and reads its three files."""

from pathlib import Path

from arena import paths
from arena.errors import UsageError, suggest
from arena.load.compiler import CONFIG, DATASET, SCRIPT, Compiler
from arena.load.files import check_format, parse_json, read_json, read_text, read_toml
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
    compiler, config, text = Compiler(folder), {}, ""
    problems = compiler.problems
    with problems.gathered():
        config = read_toml(folder / CONFIG)
        check_format(config, folder / CONFIG)
    compiler.configure(config)
    with problems.gathered():
        compiler.take_scripts(read_json(folder / SCRIPT) if (folder / SCRIPT).exists() else {})
    with problems.gathered():
        text = read_text(folder / DATASET)
    # Not splitlines(), which also splits at characters that JSON strings may hold.
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            with problems.gathered():
                compiler.add(parse_json(line, folder / DATASET, number), number)
    return compiler.finish(folder.resolve().name)
