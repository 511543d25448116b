"""`arena import`."""

import argparse
import json
import shlex
from pathlib import Path

from arena.cli.new_folder import check_new_folder, template, write_new_folder
from arena.errors import UsageError
from arena.load.arenas import DATASET, SCRIPT
from arena.load.bfcl import import_bfcl
from arena.report.text import visible

SKIPPED = "skipped.txt"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=["bfcl"], help="the Berkeley Function Calling Leaderboard")
    parser.add_argument("path", type=Path, metavar="PATH", help="the bfcl-eval wheel, or a folder")
    parser.add_argument("--out", type=Path, metavar="DIR", required=True, help="a new folder")


def main(options: argparse.Namespace) -> int:
    check_new_folder(options.out)
    imported = import_bfcl(options.path)
    skipped = [visible(f"{name}: {reason}") for name, reason in imported.skipped]
    for line in skipped:
        print(f"skipped {line}")
    if not imported.items:
        raise UsageError(f"{options.path}: holds no item that can be used; name another release")
    scripts = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in imported.scripts.items())
    files = {
        DATASET: "".join(json.dumps(item) + "\n" for item in imported.items),
        SCRIPT: "{\n" + ",\n".join(scripts) + "\n}\n",
        SKIPPED: "".join(f"{line}\n" for line in skipped),
    }
    write_new_folder(options.out, template("bfcl") | files)
    out = visible(shlex.quote(str(options.out)))
    print(f"Wrote {len(imported.items)} items to {out}, and skipped {len(skipped)}.")
    print(f"To run them: python -m arena run -a {out} -f baseline")
    return 0
