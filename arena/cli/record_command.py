"""`arena record`."""

import argparse
import os
import shlex

from arena.api.options import RecordOptions, flag_of
from arena.api.recording import record_into
from arena.cli import Parser, say, warn
from arena.errors import UsageError
from arena.invocation import program
from arena.report.recorded import summary_lines
from arena.run.interruption import Interrupter

_ONCE = {
    "script": ("FILE", "in place of a provider: the model's steps. Needs no key"),
    "stdin": ("FILE", "what a person would type"),
    "server": ("COMMAND", "a long-lived process, started first; COMMAND is then its client"),
    "recover": ("COMMAND", "what to run after a kill; default: the interrupted step again"),
    "success": ("REGEX", "what the output holds when the task is done; default: the exit status"),
}
_REPEATABLE = {
    "effects": ("MODULE:FUNCTION", "a Python function that changes the world; no replay runs it"),
    "watches": ("MODULE:FUNCTION", "one that is counted, but really runs"),
    "services": ("VARIABLE=URL", "an HTTP service whose address the app takes from that variable"),
    "keys": ("NAME", "the argument, header or JSON field that is an idempotency key"),
    "then": ("COMMAND", "a further step, such as sending the approval"),
    "allow": ("HOST:PORT", "an address that replays may really reach"),
    "env": ("NAME", "a credential that replays get as it is; only its name is stored"),
    "shared": ("DIR", "a large folder that the app only reads, so that trials need no copy"),
    "base_url": ("[WIRE=]URL", "the provider; default: the shell's, or each wire's own"),
    "api_key_env": ("[WIRE=]VARIABLE", "where its key is; default: the provider's usual variable"),
}


def record_command(parser: Parser) -> int:
    parser.usage = "arena record --out DIR [options] -- COMMAND..."
    parser.epilog = (
        "In a command, {state} is a folder that lasts for one trial, and {port} is free."
    )
    parser.add_argument("--out", metavar="DIR", required=True, help="a new folder for the arena")
    for name, (metavar, text) in (_REPEATABLE | _ONCE).items():
        action = "store" if name in _ONCE else "append"
        parser.add_argument(flag_of(name), dest=name, action=action, metavar=metavar, help=text)
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    given = vars(parser.parse())
    words = given.pop("command")
    if words[:1] != ["--"] or not words[1:]:
        raise UsageError("end with -- and the application's command, as in: -- python app.py")
    try:
        options = RecordOptions(command=words[1:], progress=warn, **given)
        arena = record_into(options, Interrupter())
    except KeyboardInterrupt as stop:
        warn(stop)
        raise
    folder = shlex.quote(os.path.join(".", given["out"]))
    say(*summary_lines(arena), f"To crash-test it: {program()} run -a {folder}")
    return 0
