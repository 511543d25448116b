"""Whether the figures still agree with the locks, the manifests and the expected.json files."""

from collections.abc import Iterator

from arena.run.expectations import surprise
from docs.generate.completing import untried
from docs.generate.shipping import Shipment


def disagreements(shipment: Shipment) -> Iterator[str]:
    figures = shipment.figures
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
        elif how := surprise(line, strict=True):
            yield f"{name}: {how}, against expected.json"
    if lacking := [*untried(figures), *shipment.lacking()]:
        yield f"the shipped results lack {len(lacking)} trials; add --complete"
