"""`arena choose`."""

import json
import sys

from arena.api.options import comma_list
from arena.cli import Parser
from arena.errors import UsageError, suggest
from arena.report.choice_text import as_json, overview, shortlist_lines
from arena.report.guarantees import Guarantee, guarantees
from arena.report.run_answers import results_of
from arena.report.scorecard import scorecard
from arena.report.shipped import shipped_results
from arena.report.terminal import Screen
from arena.run.folder import RunFolder


def choose_command(parser: Parser) -> int:
    run = "a run folder, or `latest`; default: the results that come with Arena"
    parser.add_argument("run", nargs="?", metavar="RUN", help=run)
    need = "what you cannot do without; with none, it lists the ids"
    parser.add_argument("--need", action="append", default=[], metavar="ID,...", help=need)
    parser.add_argument("--format", choices=("text", "json"), default="text")
    given = parser.parse()
    needs = list(map(_guarantee, comma_list(given.need)))
    if given.run is None:
        results = shipped_results()
    else:
        folder = RunFolder.open(given.run)
        results = results_of(folder, scorecard(folder.info, folder.trials()))
    if given.format == "json":
        print(json.dumps(as_json(results, needs), indent=1))
        return 0
    screen, source = Screen.of_standard_output(), [given.run] if given.run else []
    if not needs:
        asked = ",".join(each.id for each in results.leading(3)[::2] or guarantees()[:1])
        ending = ["", *screen.command("For a shortlist:", ["choose", *source, "--need", asked])]
        lines = [*overview(results, screen), *ending]
    else:
        lines = list(shortlist_lines(results, needs, screen))
        if unmeasured := [each.id for each in needs if each not in results.measured()]:
            words = ["run", "-a", "all", "--tag", ",".join(unmeasured), "--profile", "all"]
            lines += screen.command("To measure what this run lacks:", words)
        lines += screen.command(
            "For the trial behind each answer:", ["report", *(source or ["--shipped"])]
        )
    sys.stdout.writelines(f"{line}\n" for line in lines)
    return 0


def _guarantee(name: str) -> Guarantee:
    known = {each.id: each for each in guarantees()}
    if name not in known:
        cure = f"{suggest(name, known)} (`arena choose` says what each means)"
        raise UsageError(f"--need: no guarantee {name!r}; {cure}")
    return known[name]
