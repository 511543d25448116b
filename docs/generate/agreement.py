"""Whether the figures still agree with the locks, the manifests and the expected.json files."""

from collections.abc import Iterator

from arena.history.events import LegStarted
from arena.history.record import History
from arena.run.expectations import mark_expected, surprise
from arena.run.plan import IDENTITY
from docs.generate.figures import Figures

_RAN = History("", events=[LegStarted(0, 1, "start")])


def disagreements(figures: Figures) -> Iterator[str]:
    for entry in figures.plan.entries:
        measured = figures.frameworks.get(entry.name, {}).get("version")
        if measured != entry.version:
            yield f"{entry.name}: measured at {measured}, locked at {entry.version}"
    for key, trial in figures.planned.items():
        name, line = " ".join(key), figures.lines.get(key)
        if line is None or line["verdict"] == "error":
            yield f"{name}: not measured"
        elif trial.unsupported():
            if line["verdict"] != "unsupported":
                yield f"{name}: measured, but the manifest says that it is unsupported"
        else:
            line = line | dict(zip(IDENTITY, trial.key, strict=True))
            mark_expected(line, _RAN, trial.entry.framework.expectations)
            if how := surprise(line, strict=True):
                yield f"{name}: {how}, against expected.json"
