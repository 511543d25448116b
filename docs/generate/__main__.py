"""`python -m docs.generate [RUN...]`: take these runs' figures, and rewrite what quotes them."""

import sys

from arena.errors import UsageError
from arena.run.folder import RunFolder
from docs.generate.agreement import disagreements
from docs.generate.figures import Figures
from docs.generate.pages import pages


def main(runs: list[str]) -> int:
    figures = Figures.load()
    for run in runs:
        folder = RunFolder.open(run)
        folder.check_finished()
        figures.take(folder)
    figures.save()
    figures = Figures.load()
    for path, text in pages(figures):
        path.write_text(text, encoding="utf-8")
    problems = list(disagreements(figures))
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except UsageError as error:
        sys.exit(f"error: {error}")
