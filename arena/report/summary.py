"""A run in Markdown for a CI job's page: what needs a look, then the scorecard."""

from collections import Counter

from arena.compare.run_trials import Case, Who
from arena.report.scorecard import scorecard
from arena.report.tables import markdown_scorecard
from arena.report.text import counted, markdown_table, shortened
from arena.run.expectations import surprise
from arena.run.folder import RunFolder

_MOST_LISTED, _WIDEST = 100, 400


def run_summary(folder: RunFolder, strict: bool) -> str:
    errors: Counter[tuple[str, str]] = Counter()
    surprises, total = [], 0
    for line in folder.trials():
        total += 1
        who, reason = str(Who.of(line)), line["reason"]
        if line["verdict"] == "error":
            errors[who, reason] += 1
        elif how := surprise(line, strict):
            surprises.append((who, str(Case.of(line)), how, reason))
    rows = [(who, f"{n} of them", "error", reason) for (who, reason), n in errors.items()]
    rows += surprises
    lines = [
        f"**{total} of {counted(folder.info['plan']['trials'], 'trial')} ran: "
        f"{len(surprises)} not as expected, {counted(errors.total(), 'error')}.**",
        "",
    ]
    if total and not any(line["verdict"] in ("pass", "fail") for line in folder.trials()):
        lines += ["**No trial was judged pass or fail, so nothing was tested.**", ""]
    if rows:
        listed = [(*row[:3], shortened(row[3], _WIDEST)) for row in rows[:_MOST_LISTED]]
        lines += [*markdown_table([("framework", "trials", "what", "why"), *listed], left=4), ""]
    if len(rows) > _MOST_LISTED:
        lines += [f"... and {len(rows) - _MOST_LISTED} more", ""]
    card = markdown_scorecard(folder.info, scorecard(folder.info, folder.trials()))
    return "\n".join([*lines, card])
