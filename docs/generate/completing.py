"""Runs what the shipped results still lack: the trials that name a setting, and those cited."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from arena import api
from arena.report.guarantees import Guarantee, assess, guarantees, items_of
from arena.report.scorecard import grouped
from arena.run.folder import RunFolder
from arena.scenario.profiles import PROFILES, STOCK, stock_with
from arena.subjects.entry import Entry
from docs.generate.figures import Figures, Key

MOST_SETTINGS = 3


def untried(figures: Figures) -> Iterator[Key]:
    """The next trials in the search for the fewest settings that keep each guarantee."""
    for entry in figures.plan.entries:
        stock, tuned = (figures.of(entry.name, profile) for profile in PROFILES)
        for each in guarantees():
            if assess(each, stock).status != "met" and assess(each, tuned).status == "met":
                yield from _next_trials(figures, entry, each)


def _next_trials(figures: Figures, entry: Entry, guarantee: Guarantee) -> list[Key]:
    """Settings are first tried on the trial that fails under stock, which rules most out."""
    telling = assess(guarantee, figures.of(entry.name, STOCK)).evidence or {}
    first = (telling.get("arena", ""), telling.get("item", ""))
    for profiles in _candidates(entry, guarantee):
        lines = {each: figures.of(entry.name, each) for each in profiles}
        statuses = {each: assess(guarantee, lines[each]).status for each in profiles}
        if "met" in statuses.values():
            break
        absent = [
            (entry.name, profile, *item)
            for profile in profiles
            for item in items_of(guarantee)
            if statuses[profile] != "failed" and (entry.name, profile, *item) not in figures.lines
        ]
        if absent:
            screening = [key for key in absent if key[2:] == first]
            return screening or [key for key in absent if key[1] == absent[0][1]]
    return []


def _candidates(entry: Entry, guarantee: Guarantee) -> Iterator[list[str]]:
    """The profiles with one setting, then those with two, and so on."""
    needs = {need for item in items_of(guarantee).values() for need in item.needs}
    ids = sorted({each.id for each in entry.manifest.settings if each.id and each.bears_on(needs)})
    for size in range(1, MOST_SETTINGS + 1):
        yield list(map(stock_with, combinations(ids, size)))


def play(keys: list[Key], scratch: Path) -> Iterator[RunFolder]:
    """In one run for the profiles of a framework that want the same items."""
    wanted = grouped(keys, lambda key: key[:2])
    alike = grouped(wanted, lambda who: (who[0], frozenset(key[2:] for key in wanted[who])))
    for (framework, items), whose in alike.items():
        profiles = [profile for _, profile in whose]
        print(f"{framework}: {len(items)} items under {', '.join(profiles)}", flush=True)
        run = api.run(
            frameworks=[framework],
            profiles=profiles,
            arenas=sorted({f"bundled:{arena}" for arena, _ in items}),
            items=sorted({item for _, item in items}),
            out=scratch / str(len(list(scratch.iterdir()))),
            time_scale=3,
        )
        yield RunFolder.open(run.folder)
