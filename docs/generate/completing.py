"""Runs what the shipped results still lack: the trials that name a setting, and those cited."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from arena import api
from arena.report.guarantees import Guarantee, assess, guarantees, items_of, trials_of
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
    """A setting is first tried on the trial that fails under stock, which rules most out."""
    telling = assess(guarantee, figures.of(entry.name, STOCK)).evidence
    for profile in _candidates(entry, guarantee):
        lines = trials_of(guarantee, figures.of(entry.name, profile))
        if (status := assess(guarantee, lines).status) == "met":
            break
        held = {(line["arena"], line["item"]) for line in lines}
        absent = [key for key in items_of(guarantee) if key not in held]
        if absent and status != "failed":
            first = [
                key for key in absent if telling and key == (telling["arena"], telling["item"])
            ]
            return [(entry.name, profile, *key) for key in first or absent]
    return []


def _candidates(entry: Entry, guarantee: Guarantee) -> Iterator[str]:
    needs = {need for item in items_of(guarantee).values() for need in item.needs}
    ids = sorted({each.id for each in entry.manifest.settings if each.id and each.bears_on(needs)})
    for size in range(1, MOST_SETTINGS + 1):
        yield from map(stock_with, combinations(ids, size))


def play(keys: list[Key], scratch: Path) -> Iterator[RunFolder]:
    for (framework, profile), own in grouped(keys, lambda key: key[:2]).items():
        print(f"{framework} under {profile}: {len(set(own))} trials", flush=True)
        run = api.run(
            frameworks=[framework],
            profiles=[profile],
            arenas=sorted({f"bundled:{key[2]}" for key in own}),
            items=sorted({key[3] for key in own}),
            out=scratch / str(len(list(scratch.iterdir()))),
            time_scale=2,
        )
        yield RunFolder.open(run.folder)
