"""What `--details` prints: every figure, and each trial that was not as expected."""

from collections.abc import Iterator, Sequence

from arena.report.conclusion import Conclusion
from arena.report.guarantee_table import guarantee_table
from arena.report.scorecard import Row
from arena.report.tables import terminal_scorecard
from arena.report.terminal import Screen
from arena.report.text import shortened, visible, way_of
from arena.run.expectations import surprise
from arena.run.folder import RunFolder

MOST_LISTED = 200
_UNBOUNDED = 10_000


def details(folder: RunFolder, rows: Sequence[Row], strict: bool, screen: Screen) -> Iterator[str]:
    ending = Conclusion(folder, rows, strict, Screen(_UNBOUNDED))
    yield terminal_scorecard(folder.info, list(rows))
    if "live" in folder.info:
        from arena.report.live import terminal_statistics

        yield terminal_statistics(folder)
    yield ""
    if table := guarantee_table(ending.results, screen, _UNBOUNDED):
        yield from (*table, "")
    for (who, reason), count in ending.errors.most_common(MOST_LISTED):
        yield visible(f"error in {count} of {who}'s trials: {reason}")
    listed = 0
    for line in folder.trials():
        if not (how := surprise(line, strict)) or ending.is_explained(line):
            continue
        if (listed := listed + 1) <= MOST_LISTED:
            where = f"{ending.who(line)} {line['arena']} {line['item']} ({way_of(line)})"
            yield visible(f"{where} {how}: {shortened(line['reason'], 300)}").rstrip(": ")
    if listed > MOST_LISTED:
        yield f"... and {listed - MOST_LISTED} more, in trials.jsonl"
    yield from map(visible, ending.application_lines())
    yield visible(f"{ending.tally} Saved in {folder.path}")
    yield from ending.next_steps()
