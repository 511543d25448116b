"""The end of a run: the scorecard, what was not expected, and the exit status."""

import shlex
from collections import Counter

from arena.cli import HARNESS_ERROR, NOTHING_JUDGED
from arena.report.scorecard import passed_by_stopping, scorecard
from arena.report.tables import terminal_scorecard, write_scorecard
from arena.report.text import shortened, visible
from arena.run.expectations import surprise
from arena.run.folder import RunFolder, TrialRecord

_MOST_LISTED = 40


def conclude(folder: RunFolder, strict: bool) -> int:
    rows = scorecard(folder.info, folder.trials())
    write_scorecard(folder.path, folder.info, rows)
    print(terminal_scorecard(folder.info, rows))
    if "live" in folder.info:
        from arena.report.live import write_statistics

        print(write_statistics(folder))
    names = Counter(each["name"] for each in folder.info["frameworks"])

    def who(line: TrialRecord) -> str:
        name = line["framework"]
        return f"{name}@{line['version']}" if names[name] > 1 else str(name)

    errors: Counter[tuple[str, str]] = Counter()
    listed: list[str] = []
    as_expected: Counter[str] = Counter()
    surprises, stopped, judged, example = 0, 0, 0, None
    for line in folder.trials():
        judged += line["verdict"] in ("pass", "fail")
        if line["verdict"] == "error":
            errors[who(line), shortened(line["reason"], 700)] += 1
        elif how := surprise(line, strict):
            surprises += 1
            if len(listed) < _MOST_LISTED:
                why = shortened(line["reason"], 300)
                listed.append(f"{who(line)} {_name(line)} {how}: {why}".rstrip(": "))
            example = line if surprises == 1 else example
        else:
            as_expected[line["verdict"]] += 1
            stopped += passed_by_stopping(line)
            example = example or (line if line["verdict"] == "fail" else None)
    print()
    for (framework, reason), count in errors.most_common(_MOST_LISTED):
        print(f"error in {count} of {visible(framework)}'s trials: {reason}")
    for text in listed:
        print(visible(text))
    if surprises > len(listed):
        print(f"... and {surprises - len(listed)} more")
    total, planned = as_expected.total() + surprises + errors.total(), folder.info["plan"]["trials"]
    if planned and not judged:
        print("No trial was judged pass or fail, so nothing was tested.")
    print(
        f"{total} of {planned} trials: "
        f"{as_expected['pass']} passed{f' ({stopped} by a stop)' * bool(stopped)}, "
        f"{as_expected['fail']} known failures, {surprises} not as expected, "
        f"{as_expected['unsupported']} unsupported, {errors.total()} errors, "
        f"{planned - total} not run. Saved in {visible(folder.path)}"
    )
    if example:
        words = ["show", str(folder.path), who(example), example["arena"], example["item"]]
        print(f"To see why one failed: python -m arena {visible(shlex.join(words))}")
    if errors:
        return HARNESS_ERROR
    # Only a shard can have nothing planned.
    return NOTHING_JUDGED if planned and not judged else int(surprises > 0)


def _name(line: TrialRecord) -> str:
    stream = ", streamed" if line["stream"] else ""
    return f"{line['arena']} {line['item']} ({line['profile']}, {line['wire']}{stream})"
