"""Every committed file that holds generated text, as it should now read."""

import re
from collections.abc import Iterator
from pathlib import Path

from arena.report.answers import Results
from arena.report.charts import guarantee_chart
from arena.report.footnotes import Footnotes
from arena.report.guarantees import guarantees
from arena.report.text import markdown, markdown_table
from docs.generate import blocks
from docs.generate.shipping import Shipment

DOCS = Path(__file__).parent.parent
_BLOCK = re.compile(r"(<!-- generated: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)


def pages(shipment: Shipment) -> Iterator[tuple[Path, str]]:
    def regenerated(match: re.Match[str]) -> str:
        name, *words = match[2].split()
        if name == "guarantees":
            lines = guarantee_block(shipment.results, words)
        else:
            lines = blocks.BLOCKS[name](shipment.figures, words)
        return "\n".join([match[1], *lines, "", match[3]])

    for path in sorted([*DOCS.parent.glob("*.md"), *DOCS.rglob("*.md")]):
        if _BLOCK.search(text := path.read_text(encoding="utf-8")):
            yield path, _BLOCK.sub(regenerated, text)
    if chart := guarantee_chart(shipment.results):
        yield DOCS / "guarantees.svg", chart.svg
    yield from shipment.files()


def guarantee_block(results: Results, ids: list[str]) -> list[str]:
    """Those with these ids, or else the leading ones."""
    known, notes = {each.id: each for each in guarantees()}, Footnotes()
    columns = [known[each] for each in ids] or results.leading()
    rows = [("Framework", *(each.label for each in columns))]
    for row in results.contenders:
        rows.append((row.label, *(notes.cell(row.answers[each.id]) for each in columns)))
    said = [f"Measured {results.circumstances}.", *notes.said()]
    return [*markdown_table(rows, len(rows[0])), "", *(f"- {markdown(each)}" for each in said)]
