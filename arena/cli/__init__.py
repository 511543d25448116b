"""The command line. A command's module is imported only when it is the one asked for."""

import argparse
import gc
import importlib
import io
import os
import re
import sys
from collections.abc import Callable, Sequence

from arena import __version__
from arena.errors import HARNESS_ERROR, INTERRUPTED, USAGE_ERROR, HarnessError, UsageError, suggest
from arena.report.text import GuardedStream, visible

_JOBS = {
    "Choose a framework": {
        "choose": ("choose_command", "say which frameworks meet your needs, with which settings"),
        "run": ("run_commands", "put tasks through frameworks, or your own agent, and judge them"),
        "report": ("export_commands", "write the results as pages for a browser"),
        "list": ("list_command", "list the arenas and frameworks"),
    },
    "Crash-test your own application": {
        "record": ("record_command", "turn one run of your application into an arena"),
        "explore": ("explore_command", "search for faults that no item was written for"),
        "new": ("author_commands", "start an example app, an arena of your own, or an adapter"),
        "validate": ("author_commands", "check arena files, or a framework's folder"),
    },
    "Check an upgrade": {
        "diff": ("diff_commands", "show what changed between two runs, or since a snapshot"),
        "snapshot": ("diff_commands", "write a run as a small file to commit and compare with"),
        "bisect": ("upgrade_commands", "find the release at which an item's verdict changed"),
        "refresh": ("upgrade_commands", "renew a framework's lock and expected.json"),
    },
    "Look into a result": {
        "show": ("show_command", "show one trial as a timeline, with why it failed"),
        "repro": ("repro_command", "write one trial as one Python file, for a maintainer"),
        "serve": ("serve_command", "offer an item's model and tools on a loopback port"),
        "rescore": ("run_commands", "judge a stored run again, into a new folder"),
        "chart": ("export_commands", "draw a run's charts as SVG"),
    },
    "Manage runs, data and the cache": {
        "merge": ("run_commands", "join the shards of a run"),
        "publish": ("export_commands", "copy a finished live run into results/"),
        "script": ("export_commands", "turn a live run into an arena that replays it"),
        "import": ("author_commands", "turn BFCL's data into an arena"),
        "doctor": ("cache_commands", "say what is installed, how large it is and what is missing"),
        "clean": ("cache_commands", "free the cache"),
    },
}
COMMANDS = {name: command for job in _JOBS.values() for name, command in job.items()}
"""With the module that holds the function `NAME_command(parser)`, which gives the exit status."""
_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000
"""At Python's own 700, a command spends a tenth of its start looking for garbage among imports."""


class Parser(argparse.ArgumentParser):
    """A command adds its options, and then calls `parse`."""

    def __init__(self, command: str, words: list[str]) -> None:
        super().__init__(f"arena {command}", description=COMMANDS[command][1], allow_abbrev=False)
        self._words = words

    def parse(self) -> argparse.Namespace:
        given, extra = self.parse_known_args(self._words)
        if extra:
            self.error(f"unrecognized arguments: {_without_values(extra, self._words)}")
        return given


def say(*lines: object) -> None:
    for line in lines:
        print(visible(line))


def warn(line: object) -> None:
    print(visible(line), file=sys.stderr, flush=True)


def find_command(name: str) -> Callable[[Parser], int]:
    module = importlib.import_module(f"arena.cli.{COMMANDS[name][0]}")
    command: Callable[[Parser], int] = getattr(module, f"{name}_command")
    return command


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
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        return find_command(name)(Parser(name, arguments[1:]))
    if name == "--version":
        print(f"arena {__version__}")
    elif name in ("-h", "--help"):
        print("usage: arena COMMAND [options]\n")
        print("Crashes agents on purpose, and judges from outside what they did.")
        for job, commands in _JOBS.items():
            say("", job, *(f"  {each:<10}{summary}" for each, (_, summary) in commands.items()))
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
        warn(f"error: {problem}")
    return status
