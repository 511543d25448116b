"""`arena list`. It reads only the TOML files, to stay quick."""

import tomllib
from pathlib import Path
from typing import Any

from arena import paths
from arena.cli import Parser, say
from arena.errors import UsageError
from arena.report.text import table


def list_command(parser: Parser) -> int:
    parser.add_argument("arena", nargs="?", metavar="ARENA", help="list this arena's items instead")
    options = parser.parse()
    if options.arena:
        from arena.load.arenas import find_arena, load_arena

        items = load_arena(find_arena(options.arena)).items
        say(*table([(item.id, item.description or item.input[:80]) for item in items], 2))
        return 0
    arenas = [
        (name, "core" if config.get("core") else "", config.get("description", ""))
        for name, config in _configs(paths.ARENAS, "arena.toml").items()
    ]
    stated = _configs(paths.FRAMEWORKS, "framework.toml")
    manifests = {
        name: stated.get(own.get("variant_of", ""), {}) | own for name, own in stated.items()
    }
    frameworks = [
        (name, each.get("title", ""), ", ".join(each.get("wires", ["chat"])), _kind(each))
        for name, each in manifests.items()
    ]
    say("Arenas", *(f"  {line}" for line in table(arenas, 3)))
    say("", "Frameworks", *(f"  {line}" for line in table(frameworks, 4)))
    return 0


def _configs(root: Path, marker: str) -> dict[str, dict[str, Any]]:
    configs = {}
    for name, folder in paths.folders_with(root, marker).items():
        try:
            configs[name] = tomllib.loads((folder / marker).read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise UsageError(f"{folder / marker}: {error}; run `arena validate`") from None
    return configs


def _kind(manifest: dict[str, Any]) -> str:
    labels = {"control": "control", "legacy": "legacy", "large": "large install"}
    return ", ".join(label for key, label in labels.items() if manifest.get(key))
