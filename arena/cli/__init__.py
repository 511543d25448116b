"""The command line. A command's module is imported only when it is the one asked for."""

import argparse
import importlib
import io
import os
import re
import sys
from collections.abc import Sequence

from arena import __version__
from arena.errors import HarnessError, UsageError, suggest
from arena.report.text import GuardedStream, visible

USAGE_ERROR, HARNESS_ERROR, NOTHING_JUDGED, INTERRUPTED = 2, 3, 4, 130

COMMANDS = {
    "run": "run arenas against frameworks and print the scorecard",
    "list": "list the arenas and frameworks",
    "validate": "check arena files, or a framework's folder",
    "show": "show one trial as a timeline, with why it failed",
    "diff": "show what changed between two runs, or since a snapshot",
    "snapshot": "write a run as a small file to commit and compare with",
    "bisect": "find the release at which an item's verdict changed",
    "refresh": "renew a framework's lock and expected.json",
    "chart": "draw a run's charts as SVG",
    "report": "write a run's HTML report",
    "merge": "join the shards of a run",
    "doctor": "say what is installed, how large it is and what is missing",
    "clean": "free the cache",
    "publish": "copy a finished live run into results/",
    "script": "turn a live run into an arena that replays it in mock mode",
    "new": "start an arena of your own, or an adapter",
    "repro": "write one trial as one Python file, for the framework's maintainer",
    "serve": "offer an item's model and tools on a loopback port",
    "rescore": "judge a stored run again, into a new folder",
    "import": "turn BFCL's data into an arena",
}
"""Each has a module here, named `NAME_command`, with `configure(parser)` and `main(options)`."""


def main(arguments: Sequence[str] | None = None) -> int:
    for name in ("stdout", "stderr"):
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
            setattr(sys, name, GuardedStream(stream))
    try:
        return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except UsageError as error:
        return _complain(error.problems, USAGE_ERROR)
    except HarnessError as error:
        return _complain([str(error)], HARNESS_ERROR)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141  # As a program that SIGPIPE ended.
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _complain(
            [f"{place}{error.strerror or error}; mend that and try again"], HARNESS_ERROR
        )


def _dispatch(arguments: list[str]) -> int:
    name = arguments[0] if arguments else "--help"
    if name in COMMANDS:
        module = importlib.import_module(f"arena.cli.{name}_command")
        parser = argparse.ArgumentParser(
            f"arena {name}", description=COMMANDS[name], allow_abbrev=False
        )
        module.configure(parser)
        options, extra = parser.parse_known_args(arguments[1:])
        if extra:
            parser.error(f"unrecognized arguments: {_without_values(extra, arguments)}")
        return int(module.main(options))
    if name == "--version":
        print(f"arena {__version__}")
    elif name in ("-h", "--help"):
        print("usage: arena COMMAND [options]\n")
        print("Puts the same tasks through real agent frameworks and scores what they did.\n")
        print("\n".join(f"  {command:<10}{summary}" for command, summary in COMMANDS.items()))
        print("\n`arena COMMAND --help` lists a command's options.")
    else:
        raise UsageError(f"unknown command {name!r}; {suggest(name, COMMANDS)}")
    return 0 if arguments else USAGE_ERROR


def _without_values(extra: list[str], arguments: list[str]) -> str:
    """What strays from an unquoted --agent, or follows --env NAME, may well be a secret."""
    from arena.subjects.credentials import MASK, without_logins

    if not any(re.match(r"--(agent|env|api)", word) for word in arguments):
        return without_logins(" ".join(extra))
    shown = (word.partition("=")[0] if word.startswith("--") else MASK for word in extra)
    return f"{' '.join(shown)}; quote the command of --agent, and give --env a name alone"


def _complain(problems: Sequence[str], status: int) -> int:
    for problem in problems:
        print(f"error: {visible(problem)}", file=sys.stderr)
    return status
