"""The commands for someone who writes an arena or an adapter."""

import os
import shlex
from pathlib import Path

from arena.api.authoring import validate, write_bfcl, write_template
from arena.cli import Parser, say
from arena.invocation import program
from arena.report.text import counted

_RECORD = (
    "record --out refund --script script.json --effect billing:pay_back "
    '--key idempotency_key -- python app.py "Refund order 7"'
)


def new_command(parser: Parser) -> int:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--framework", action="store_true", help="an adapter instead of an arena")
    kinds.add_argument("--app", action="store_true", help="an example application to record")
    given = parser.parse()
    kind = "framework" if given.framework else "app" if given.app else "arena"
    files = write_template(kind, given.folder)
    # A bare name could also mean the bundled arena or framework that has it.
    folder = shlex.quote(os.path.join(".", given.folder))
    if given.app:
        say(f"Wrote {', '.join(files)} to {folder}")
        say(f"To record it: cd {folder} && {program()} {_RECORD}")
        return 0
    choice = f"-f {folder} -a tool_use" if given.framework else f"-a {folder} -f baseline"
    say(f"Wrote {', '.join(files)} to {folder}", f"To run it: {program()} run {choice}")
    return 0


def import_command(parser: Parser) -> int:
    parser.add_argument("kind", choices=["bfcl"], help="the Berkeley Function Calling Leaderboard")
    parser.add_argument("path", type=Path, metavar="PATH", help="the bfcl-eval wheel, or a folder")
    parser.add_argument("--out", type=Path, metavar="DIR", required=True, help="a new folder")
    given = parser.parse()
    written, skipped = write_bfcl(given.path, given.out, say)
    out = shlex.quote(str(given.out))
    say(f"Wrote {counted(written, 'item')} to {out}, and skipped {skipped}.")
    say(f"To run them: {program()} run -a {out} -f baseline")
    return 0


def validate_command(parser: Parser) -> int:
    parser.add_argument("names", nargs="*", metavar="NAME|DIR", help="default: all that is bundled")
    validate(parser.parse().names, say)
    return 0
