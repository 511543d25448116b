"""`arena validate`."""

import argparse
from pathlib import Path

from arena.load.arenas import bundled_arenas, find_arena, load_arena
from arena.load.files import Problems
from arena.report.text import visible
from arena.subjects.frameworks import MANIFEST, bundled_frameworks, load_framework


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME|DIR", help="default: all that is bundled")


def main(options: argparse.Namespace) -> int:
    problems, frameworks = Problems(), bundled_frameworks()
    for name in options.names or [*bundled_arenas(), *frameworks]:
        with problems.gathered():
            if name in frameworks or (Path(name) / MANIFEST).exists():
                load_framework(frameworks.get(name, Path(name)))
                print(f"{visible(name)}: ok")
            else:
                print(f"{visible(name)}: ok, {len(load_arena(find_arena(name)).items)} items")
    problems.raise_if_any()
    return 0
