"""`arena new`."""

import argparse
import shlex
from pathlib import Path

from arena.cli.new_folder import template, write_new_folder
from arena.report.text import visible


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    parser.add_argument(
        "--framework", action="store_true", help="start an adapter instead of an arena"
    )


def main(options: argparse.Namespace) -> int:
    files = template("framework" if options.framework else "arena")
    write_new_folder(options.folder, files)
    # A bare name would mean the bundled arena or framework that has it.
    path = str(options.folder) if options.folder.is_absolute() else f"./{options.folder}"
    folder = visible(shlex.quote(path))
    print(f"Wrote {', '.join(files)} to {folder}")
    choice = f"-f {folder} -a tool_use" if options.framework else f"-a {folder} -f baseline"
    print(f"To run it: python -m arena run {choice}")
    return 0
