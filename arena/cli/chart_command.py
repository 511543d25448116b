"""`arena chart`."""

import argparse
from pathlib import Path

from arena.errors import UsageError
from arena.report.charts import charts
from arena.report.text import visible
from arena.run.folder import RunFolder


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="default: the latest in runs/")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: RUN/charts")


def main(options: argparse.Namespace) -> int:
    folder = RunFolder.open(options.run)
    lines, out = list(folder.trials()), options.out or folder.path / "charts"
    if not lines:
        raise UsageError(f"{folder.path}: holds no trial yet; finish it with `arena run --resume`")
    out.mkdir(parents=True, exist_ok=True)
    for number, profile in enumerate(folder.info["plan"]["profiles"]):
        for name, text in charts(folder.info, lines, folder.items, profile).items():
            path = out / (f"{profile}-{name}" if number else name)
            path.write_text(text, encoding="utf-8")
            print(visible(path))
    return 0
