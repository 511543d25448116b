"""The report's data for the results that come with the package. It has only the cited trials."""

from dataclasses import asdict

from arena.report.scorecard import grouped
from arena.report.shipped import shipped_evidence, shipped_results
from arena.report.trial_commands import shipped_commands
from arena.report.website import Files, brief, entry_data, index_file, script
from arena.scenario.profiles import extent
from arena.subjects.frameworks import bundled_frameworks, load_framework


def shipped_site() -> Files:
    results, evidence = shipped_results(), shipped_evidence()
    keys = {row.framework: row.key for row in results.contenders}
    files, cells = Files(), []
    by_cell = grouped(
        evidence["trials"],
        lambda each: tuple(map(each["line"].get, ("framework", "profile", "arena"))),
    )
    for number, ((name, profile, arena), trials) in enumerate(by_cell.items()):
        pages = [each["page"] | {"commands": shipped_commands(each["line"])} for each in trials]
        files[f"data/cell-{number}.js"] = script(f"Arena.details[{number}]", pages)
        place = {"number": number, "entry": keys[name], "profile": profile, "arena": arena}
        cells.append(place | {"trials": [brief(each["line"]) for each in trials]})
    entries = []
    for row in results.contenders:
        manifest = asdict(load_framework(bundled_frameworks()[row.framework]).manifest)
        entries.append(entry_data(row, manifest, evidence["facts"][row.framework]))
    profiles = sorted({profile for _, profile, _ in by_cell}, key=extent)
    return files | index_file(
        results, shipped=True, profiles=profiles, entries=entries, cells=cells
    )
