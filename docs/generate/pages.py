"""Every committed file that holds generated text, as it should now read."""

import re
from collections.abc import Iterator
from pathlib import Path

from docs.generate import blocks
from docs.generate.figures import Figures

DOCS = Path(__file__).parent.parent
_BLOCK = re.compile(r"(<!-- generated: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)


def pages(figures: Figures) -> Iterator[tuple[Path, str]]:
    def regenerated(match: re.Match[str]) -> str:
        name, *words = match[2].split()
        return "\n".join([match[1], *blocks.BLOCKS[name](figures, words), "", match[3]])

    for path in sorted([*DOCS.parent.glob("*.md"), *DOCS.rglob("*.md")]):
        if _BLOCK.search(text := path.read_text(encoding="utf-8")):
            yield path, _BLOCK.sub(regenerated, text)
    yield DOCS / "matrix.svg", blocks.matrix_picture(figures)
