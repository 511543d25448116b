"""Whether the settings of a recorded application can be used, from a file or from options."""

import re
import shlex
from collections.abc import Iterator

from arena.scenario.recording import App

FUNCTION = re.compile(r"(?P<module>[\w.]+|.+\.py):(?P<name>[\w.]+)")
ADDRESS = re.compile(r"(?P<host>[A-Za-z0-9][\w.-]{0,252}):(?P<port>\d{1,5})", re.ASCII)
_OF_A_SHELL = re.compile(r"&&?|\|\|?|;|\d?>>?(&\d)?|<")


def app_problems(app: App) -> Iterator[str]:
    """Each begins with its key."""
    named = [("command", app.command), ("server", app.server), ("recover", app.recover)]
    for key, command in (*named, *(("then", each) for each in app.then)):
        if command is not None and (problem := command_problem(command)):
            yield f"{key}: {problem}"
    for key, names in (("effects", app.effects), ("watches", app.watches)):
        for name in (each for each in names if not FUNCTION.fullmatch(each)):
            yield f"{key}: {name!r} is not MODULE:FUNCTION; write it like billing:pay_back"
    for name in set(app.effects) & set(app.watches):
        yield f"watches: {name} is an effect too; keep one"
    for key, variables in (("services", app.services), ("env", app.env), ("dummies", app.dummies)):
        if not all(name.isidentifier() for name in variables):
            yield f"{key}: give the names of variables, such as PAYMENTS_URL"
    if not all(re.fullmatch(r"([/?][!-~]*)?", rest) for rest in app.services.values()):
        yield 'services: give what follows the host in each URL, such as "/v1" or ""'
    for address in app.allow:
        if not (match := ADDRESS.fullmatch(address)) or not 0 < int(match["port"]) < 65536:
            yield "allow: give HOST:PORT with a name or an IPv4 address, such as localhost:5432"
    try:
        if app.success is not None and re.search(app.success, ""):
            yield "success: it matches even no output; give words that only success prints"
    except (re.error, OverflowError, RecursionError) as error:
        yield f"success: not a regular expression ({error}); correct it"
    if app.statuses and len(app.statuses) != len(app.steps):
        yield f"statuses: give one for each of the {len(app.steps)} steps"
    if app.settle < 0:
        yield "settle: it cannot be negative"


def command_problem(command: str) -> str | None:
    """It never quotes the command, which may hold a secret."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        return f"{error}; mend the quotes"
    if not words or "\0" in command:
        return "it is no command; give one, such as `python app.py`"
    if assigned := re.match(r"([A-Za-z_]\w*)=", words[0]):
        return f"no shell is there to set {assigned[1]}; export it, or begin with `env`"
    if sign := next(
        (w for w in words if _OF_A_SHELL.fullmatch(w) and f"'{w}'" not in command), None
    ):
        return f"no shell is there to read `{sign}`; write it as sh -c '...'"
    return None
