"""`arena chart`."""

import argparse
from pathlib import Path

from arena.outputs import FolderKind, replace_folder
from arena.report.charts import charts
from arena.report.svg import is_chart
from arena.report.text import visible
from arena.run.folder import RunFolder

_CHARTS = FolderKind("a set of charts", ".arena-charts.json", is_chart)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="default: the latest in runs/")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: RUN/charts")


def main(options: argparse.Namespace) -> int:
    folder = RunFolder.open(options.run)
    folder.check_finished(whole=True)
    lines, out = list(folder.trials()), options.out or folder.path / "charts"
    files = {
        f"{profile}-{name}" if number else name: text
        for number, profile in enumerate(folder.info["plan"]["profiles"])
        for name, text in charts(folder.info, lines, folder.items, profile).items()
    }
    replace_folder(out, files, _CHARTS)
    for name in files:
        print(visible(out / name))
    return 0
