"""`arena repro`."""

import shlex
import sys
from pathlib import Path

from arena.cli import Parser
from arena.cli.lookup import add_trial_arguments, find_trials
from arena.report.text import visible
from arena.repro.reproduction import reproduce


def repro_command(parser: Parser) -> int:
    add_trial_arguments(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: repro_FRAMEWORK_ITEM.py")
    parser.add_argument(
        "--adapter", type=Path, metavar="DIR", help="the folder of a framework that is not bundled"
    )
    options = parser.parse()
    found = find_trials(options)
    found.check_one_item()
    made = reproduce(
        found.folder,
        found.lines[0],
        options.out,
        options.adapter or found.framework_folder(),
        on_install=lambda message: print(visible(message), file=sys.stderr),
        on_output=lambda output: print(*map(visible, output.split("\n")), sep="\n"),
    )
    if made.left_out:
        print(f"It states {made.finding}. These findings are left out: {', '.join(made.left_out)}.")
    result = "shows the fault" if made.finding else "passes, as the trial did"
    print(f"Wrote a file that {result}. Run it with: uv run {visible(shlex.quote(str(made.file)))}")
    return 0
