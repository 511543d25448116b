"""`arena show`."""

import json
import shutil
import sys
from typing import Any

from arena.cli import Parser, say, warn
from arena.cli.lookup import add_trial_arguments, find_trials
from arena.errors import UsageError
from arena.history.additions import additions
from arena.history.events import ModelRequest
from arena.history.record import History
from arena.report.text import counted, way_of
from arena.report.timeline import timeline_lines
from arena.report.trial_page import addition_lines, remarks, settings_used
from arena.run.expectations import RESTARTED
from arena.run.folder import TrialRecord
from arena.scenario.items import Item


def show_command(parser: Parser) -> int:
    add_trial_arguments(parser)
    parser.add_argument("--request", type=int, metavar="N", help="print the N-th model request")
    parser.add_argument(
        "--added", action="store_true", help="what the framework added to request N, or the first"
    )
    parser.add_argument("--full", action="store_true", help="whole lines, and the traceback or log")
    options = parser.parse()
    found = find_trials(options)
    folder, (line, *others) = found.folder, found.lines
    history, item = folder.history(line), folder.items[line["arena"], line["item"]]
    more = f"Trials that also match: {len(others)}. {found.how_to_narrow()}" if others else ""
    if found.open_names and (options.added or options.request is not None):
        # These print no heading, and a program may be reading what they do print.
        warn(f"This is {_heading(line, item)[0]}. {more}")
    if options.added:
        number = 1 if options.request is None else options.request
        _request_body(history, number)
        print(*addition_lines(additions(item, history, number), number), sep="\n")
        return 0
    if options.request is not None:
        _print_request(history, options.request)
        return 0
    say(*_heading(line, item))
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 200
    print("", *timeline_lines(history, 0 if options.full else width), "", sep="\n")
    say(*_footing(line, item, folder.info))
    if options.full and (log := history.final().log):
        say("", *log.splitlines())
    if others:
        say(more)
    return 0


def _heading(line: TrialRecord, item: Item) -> list[str]:
    who = f"{line['framework']} {line['version']}".strip()
    about = [item.description, item.source and f"From {item.source}"]
    if not item.unscripted:  # Theirs are in the timeline, with the random values drawn.
        about.append(f"User: {item.input[:500]}")
    return [f"{who} ({way_of(line)}) on {line['arena']}/{item.id}", *filter(None, about)]


def _footing(line: TrialRecord, item: Item, info: dict[str, Any]) -> list[str]:
    silent = (
        " (reported as success)"
        if line["silently_wrong"] and line["outcome"] != "silently wrong"
        else ""
    )
    lines = [f"{line['verdict'].upper()}: {line['outcome']}{silent}"]
    lines += [f"Why: {line['reason']}"] if line["reason"] else []
    if codes := [finding["code"] for finding in line.get("findings", ())]:
        lines.append(f"Findings: {', '.join(codes)}")
    if (expected := line.get("expected")) and expected["reason"] not in (line["reason"], RESTARTED):
        lines.append(f"Known{', and varies' * expected['varies']}: {expected['reason']}")
    lines += remarks(line)
    lines += [f"Measured: {name} = {value:g}" for name, value in line["measures"].items()]
    if settings := settings_used(line, item, info):
        lines.append("Settings: " + "; ".join(setting["name"] for setting in settings))
    return lines


def _request_body(history: History, number: int) -> str:
    requests = history.of(ModelRequest)
    if not 1 <= number <= len(requests):
        made = counted(len(requests), "request")
        raise UsageError(f"--request {number}: this trial made {made}")
    return requests[number - 1].body


def _print_request(history: History, number: int) -> None:
    body = _request_body(history, number)
    try:
        lines = json.dumps(json.loads(body), indent=2, ensure_ascii=False).split("\n")
    except (ValueError, RecursionError):
        lines = [body]
    say(*lines)
