"""The report's data for a run."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from arena.report.charts import charts
from arena.report.live import statistics_view
from arena.report.run_answers import key_of, results_of
from arena.report.scorecard import grouped, scorecard
from arena.report.site_causes import causes_view
from arena.report.tables import caveats
from arena.report.trial_commands import trial_commands
from arena.report.trial_page import trial_page
from arena.report.website import Files, brief, entry_data, index_file, script
from arena.run.description import package_count
from arena.run.folder import RunFolder, TrialRecord

CanReproduce = Callable[[RunFolder, TrialRecord], bool]


def run_site(folder: RunFolder, can_reproduce: CanReproduce) -> Files:
    info, order = folder.info, {key: place for place, key in enumerate(folder.items)}
    lines = sorted(
        folder.trials(), key=lambda t: (order[t["arena"], t["item"]], t["wire"], t["repeat"])
    )
    rows = scorecard(info, lines)
    results, files, cells = results_of(folder, rows), Files(), []

    def key(line: TrialRecord) -> str:
        return key_of(info, line["framework"], line["version"], line["wire"])

    trials = grouped(lines, lambda line: (key(line), line["profile"], line["arena"]))
    for number, row in enumerate(map(asdict, rows)):
        own = trials[key(row), row["profile"], row["arena"]]
        files[f"data/cell-{number}.js"] = partial(_pages, folder, number, own, can_reproduce)
        cells.append({**row, "number": number, "entry": key(row), "trials": [*map(brief, own)]})
    described = {(each["name"], each["version"]): each for each in info["frameworks"]}
    entries = []
    for contender in results.contenders:
        facts = described[contender.framework, contender.version]
        facts = facts | {"packages": package_count(facts)}
        entries.append(entry_data(contender, facts["manifest"], facts))
    ran = {row.arena for row in rows}
    drawn = {each: _charts(folder, lines, each, files) for each in info["plan"]["profiles"]}
    return files | index_file(
        results,
        planned=info["plan"]["trials"],
        recorded=len(lines),
        caveats=caveats(info),
        profiles=info["plan"]["profiles"],
        arenas=[each for each in info["arenas"] if each["name"] in ran],
        entries=entries,
        cells=cells,
        causes=causes_view(folder, lines, key),
        charts=drawn,
        live=statistics_view(info, lines) if "live" in info else None,
    )


def _pages(
    folder: RunFolder, number: int, lines: list[TrialRecord], can_reproduce: CanReproduce
) -> str:
    def page(line: TrialRecord) -> dict[str, Any]:
        # One of a pass shows nothing to a maintainer, and to ask costs as much as the page.
        reproducible = line["verdict"] == "fail" and can_reproduce(folder, line)
        return trial_page(folder, line) | {"commands": trial_commands(folder, line, reproducible)}

    return script(f"Arena.details[{number}]", list(map(page, lines)))


def _charts(
    folder: RunFolder, lines: list[TrialRecord], profile: str, files: Files
) -> list[dict[str, str]]:
    """Adds each to `files`, for a wide screen and for a phone."""
    wide, narrow = (charts(folder.info, lines, folder.items, profile, n) for n in (False, True))
    listed = []
    for name in narrow:
        places = {"wide": f"charts/{profile}-{name}", "narrow": f"charts/narrow-{profile}-{name}"}
        files |= {places["wide"]: wide[name].svg, places["narrow"]: narrow[name].svg}
        listed.append(places | {"words": wide[name].words})
    return listed
