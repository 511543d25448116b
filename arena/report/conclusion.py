"""What a run ends on: the guarantees, the surprises, the worst findings and the next command."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from arena.judge.verdict import codes
from arena.report import text
from arena.report.causes import cause_lines, limits
from arena.report.failures import Failures, by_cause, known_cause
from arena.report.guarantee_table import guarantee_table
from arena.report.run_answers import results_of
from arena.report.scorecard import Row, grouped, passed_by_stopping
from arena.report.shipped import shipped_results
from arena.report.terminal import Screen, some
from arena.report.text import counted
from arena.run.expectations import surprise
from arena.run.folder import RunFolder, TrialRecord
from arena.subjects.entry import APP

MOST_LINES = 40
_MOST_KNOWN = 6
_FOR_SURPRISES, _FOR_FINDINGS = 16, 5
"""The most lines that the first may take, and those that are kept for the second."""
Block = list[str]


class Conclusion:
    def __init__(self, folder: RunFolder, rows: Sequence[Row], strict: bool, screen: Screen):
        self._folder, self._rows, self._strict, self._screen = folder, rows, strict, screen
        self._names = Counter(each["name"] for each in folder.info["frameworks"])
        self.results = results_of(folder, rows)
        self.errors: Counter[tuple[str, str]] = Counter()
        self.counts: Counter[str] = Counter()
        self._surprises = by_cause(self._counting(), self.who, self._who_and_how)
        alone = len(self._names) == 1
        known = (t for t in folder.trials() if t["verdict"] == "fail" and not surprise(t, strict))
        self._known = by_cause(known, self.who, lambda line: alone and known_cause(line))

    def who(self, line: TrialRecord) -> str:
        name = line["framework"]
        return f"{name}@{line['version']}" if self._names[name] > 1 else str(name)

    def lines(self) -> list[str]:
        """What needs a look has the first claim on the room, and the counts the last."""
        closing = [*self._screen.by_clauses(self.tally), *self.next_steps()]
        surprises = self._surprise_lines(MOST_LINES - len(closing))
        room = MOST_LINES - len(closing) - len(surprises)
        kept_for_known = _FOR_FINDINGS if self._known and not surprises else 0
        table = guarantee_table(self.results, self._screen, room - kept_for_known - 1)
        table += [""] if table else []
        room -= len(table)
        counts_lead = not table or "live" in self._folder.info
        counts = self._count_table(room - kept_for_known) if counts_lead else []
        blocks = map(self._known_block, self._known[:_MOST_KNOWN])
        known = _fitted("Worst known failures", blocks, room - len(counts), self._screen, False)
        counts = counts or self._count_table(room - len(known), whole=True)
        return [*table, *counts, *surprises, *known, *closing]

    @property
    def tally(self) -> str:
        counts, planned = self.counts, self._folder.info["plan"]["trials"]
        total = counts["trials"]
        nothing = "No trial was judged pass or fail, so nothing was tested. "
        stopped = f" ({counts['stopped']} by a stop)" * bool(counts["stopped"])
        parts = (
            f"{counts['pass']} passed{stopped}",
            counted(counts["fail"], "known failure"),
            f"{counts['surprises']} not as expected",
            f"{counts['unsupported']} unsupported",
            counted(self.errors.total(), "error"),
            f"{planned - total} not run",
        )
        warning = nothing * bool(planned and not counts["judged"])
        return f"{warning}{total} of {counted(planned, 'trial')}: {', '.join(parts)}."

    def next_steps(self) -> list[str]:
        run, command = str(self._folder.path), self._screen.command
        lines = command("For the whole report:", ["report", run])
        if mended := self._mended_by_a_setting():
            lines += command(f"A setting turns {mended} of the noes to yes. For which:", ["choose"])
        for line in [group.examples[0] for group in (*self._surprises, *self._known)][:1]:
            words = ["show", run, self.who(line), line["arena"], line["item"]]
            several = len(self._folder.info["plan"]["profiles"]) > 1
            lines += command(
                "To see why one failed:", words + ["--profile", line["profile"]] * several
            )
        return lines

    def _surprise_lines(self, room: int) -> list[str]:
        if APP in self._names:
            return _fitted("", self._of_an_application(), room, self._screen)
        blocks = [*self._error_blocks(), *map(self._surprise_block, self._surprises)]
        return _fitted("Not as expected", blocks, _FOR_SURPRISES, self._screen)

    def _counting(self) -> Iterator[TrialRecord]:
        """Yields the surprises."""
        for line in self._folder.trials():
            self.counts.update(trials=1, judged=line["verdict"] in ("pass", "fail"))
            if line["verdict"] == "error":
                self.errors[self.who(line), text.shortened(line["reason"], 700)] += 1
            elif surprise(line, self._strict):
                self.counts["surprises"] += 1
                yield line
            else:
                self.counts.update({line["verdict"]: 1, "stopped": passed_by_stopping(line)})

    def _who_and_how(self, line: TrialRecord) -> tuple[str, str | None]:
        return self.who(line), surprise(line, self._strict)

    def _mended_by_a_setting(self) -> int:
        shown = self.results.leading()
        noes = [
            (row.key, each.id)
            for row in self.results.contenders
            for each in shown
            if row.answers[each.id].status == "no" and "tuned" not in self.results.profiles
        ]
        known = {row.key: row.answers for row in shipped_results().contenders} if noes else {}
        return sum(bool(known[key][need].settings) for key, need in noes if key in known)

    def _error_blocks(self) -> Iterator[Block]:
        for (who, reason), count in self.errors.most_common():
            yield self._screen.wrapped(f"error in {count} of {who}'s trials: {reason}", 2, 2, 6)

    def _surprise_block(self, group: Failures) -> Block:
        who, how = self._who_and_how(group.examples[0])
        finding = f" with {group.code}" * bool(group.code)
        head = f"{who} {how}{finding} in {counted(group.count, 'trial')}: {_items(group)}"
        return self._block(head, group.text, 2)

    def _known_block(self, group: Failures) -> Block:
        head = f"{group.code or 'failed'} in {counted(group.count, 'trial')}"
        if len(self._names) == 1:
            return self._block(f"{head}: {_items(group)}", known_cause(group.examples[0]), 2)
        meaning = codes()[group.code].meaning if group.code in codes() else group.text
        return self._block(f"{head} of {some(list(group.frameworks), 3)}", meaning, 1)

    def _block(self, head: str, body: str, most: int) -> Block:
        painted = self._screen.paint("bad", text.shortened(f"  {head}", self._screen.width))
        return [painted, *self._screen.wrapped(body, 4, most=most)]

    def _of_an_application(self) -> list[Block]:
        others = (g for g in self._surprises if not self.is_explained(g.examples[0]))
        wrapped = (self._screen.wrapped(each, hang=4, most=4) for each in self.application_lines())
        return [*self._error_blocks(), *wrapped, *map(self._surprise_block, others)]

    def application_lines(self) -> list[str]:
        """How a recorded application fails, and what its passes do not show."""
        if APP not in self._names:
            return []
        failed = list(filter(self.is_explained, self._folder.trials()))
        return [*cause_lines(self._folder, failed), *limits(self._folder)]

    def is_explained(self, line: TrialRecord) -> bool:
        """A new failure of the application, which `application_lines` tells of."""
        failed = (line["framework"], line["verdict"]) == (APP, "fail")
        return failed and bool(surprise(line, self._strict))

    def _count_table(self, room: int, whole: bool = False) -> list[str]:
        if APP in self._names or room < 4:
            return []
        notes: list[str] = []
        if "live" in self._folder.info:
            from arena.report.live import brief_statistics

            cells, spent = brief_statistics(self._folder)
            notes = self._screen.wrapped(spent)
        else:
            cells = [_COUNT_HEADS, *_count_rows(self._rows)]
        lines = [text.shortened(line, self._screen.width) for line in text.table(cells)]
        if len(lines) > (room := room - len(notes) - 1):
            lines[room - 1 :] = [f"... and {len(lines) - room + 1} more"]
            lines *= not whole
        return [*lines, *notes, ""] if lines else []


_COUNT_HEADS = ("", "passed", "by a stop", "failed", "silently", "unsupported", "errors")


def _count_rows(rows: Sequence[Row]) -> Iterator[tuple[str, ...]]:
    several, order = len({row.profile for row in rows}) > 1, [row.framework for row in rows]
    names = ("passed", "stopped", "failed", "silently_wrong", "unsupported", "errors")
    for (name, version, profile), own in grouped(
        sorted(rows, key=lambda row: order.index(row.framework)),
        lambda row: (row.framework, row.version, row.profile),
    ).items():
        label = " ".join(filter(None, (name, version, profile * several)))
        yield (label, *(str(sum(getattr(row, each) for row in own)) for each in names))


def _items(group: Failures) -> str:
    named = list(dict.fromkeys(f"{each['arena']}/{each['item']}" for each in group.examples))
    return named[0] + ", ..." * (len(named) > 1)


def _fitted(
    title: str, blocks: Iterable[Block], room: int, screen: Screen, exhaustive: bool = True
) -> list[str]:
    """Whole blocks, as many as there is room for, and then an empty line."""
    lines, left = screen.heading(title), list(blocks)
    head = len(lines)
    while left and len(lines) + len(left[0]) + 1 + (exhaustive and len(left) > 1) <= room:
        lines += left.pop(0)
    if left and exhaustive:
        lines.append(f"  ... and {len(left)} more; see --details")
    return [*lines, ""] if len(lines) > head else []
