"""`python -m docs.generate [--complete] [RUN...]`: take these runs' figures, and rewrite what
quotes them. With `--complete`, it first runs what the shipped results still lack."""

import sys
import tempfile
from pathlib import Path

from arena.errors import UsageError
from arena.run.folder import RunFolder
from docs.generate.agreement import disagreements
from docs.generate.completing import play, untried
from docs.generate.figures import Figures
from docs.generate.pages import pages
from docs.generate.shipping import Shipment

_MOST_ROUNDS = 100


def main(arguments: list[str]) -> int:
    runs = [RunFolder.open(each) for each in arguments if each != "--complete"]
    shipment = _taken(runs, Shipment.load(Figures.load()))
    with tempfile.TemporaryDirectory(prefix="arena-") as scratch:
        for _ in range(_MOST_ROUNDS * ("--complete" in arguments)):
            if not (wanted := [*untried(shipment.figures)] or shipment.lacking()):
                break
            runs += (more := list(play(wanted, Path(scratch))))
            shipment = _taken(more, shipment)
            shipment.take(runs)
    for path, text in pages(shipment):
        path.write_text(text, encoding="utf-8")
    problems = list(disagreements(shipment))
    for problem in problems:
        print(problem)
    return 1 if problems else 0


def _taken(runs: list[RunFolder], shipment: Shipment) -> Shipment:
    for run in runs:
        run.check_finished()
        shipment.figures.take(run)
    shipment.figures.save()
    shipment = Shipment(Figures.load(), shipment.trials)
    shipment.take(runs)
    return shipment


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except UsageError as error:
        sys.exit(f"error: {error}")
