"""Every file that holds generated text, as it should now read."""

import re
from collections.abc import Iterator
from pathlib import Path

from arena.report.text import markdown, markdown_table
from arena.subjects.entry import Entry
from docs.generate import blocks
from docs.generate.feature_blocks import TELEMETRY_HEADS, telemetry_cells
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
    for entry in figures.plan.entries:
        yield DOCS / "frameworks" / f"{entry.name}.md", "\n".join(_framework(figures, entry)) + "\n"


def _framework(figures: Figures, entry: Entry) -> Iterator[str]:
    manifest, facts = entry.manifest, figures.frameworks.get(entry.name, {})
    yield f"<!-- Generated from frameworks/{entry.name}/ and docs/figures.json. -->\n"
    yield f"# {markdown(manifest.title)}\n"
    package = f"`{manifest.package}` {entry.version}" if manifest.package else "No package"
    mebibytes = (facts.get("installed_bytes") or 0) / 2**20
    size = f"{mebibytes:,.0f} MiB in {facts.get('packages')} packages"
    yield f"{package}, {size}." if manifest.package else f"{package}."
    yield f"Wires: {', '.join(manifest.wires)}; its own default is {manifest.default_wire}."
    yield f"Streaming: {manifest.streams}. {markdown(manifest.wires_source)}".strip()
    yield f"\n```sh\npython -m arena run -f {entry.name} -a all --profile all\n```\n"
    yield "## Results\n"
    yield from blocks.results(figures, entry)
    yield "\n## Known failures\n"
    known = [
        (
            f"{each.arena}: {each.item if isinstance(each.item, str) else ', '.join(each.item)}",
            ", ".join([each.profile.replace("*", "both"), *["varies"] * each.varies]),
            ", ".join(each.codes),
            each.reason,
        )
        for each in entry.framework.expectations
    ]
    yield from markdown_table([("Items", "Profile", "Findings", "Cause"), *known], left=4)
    yield "\n## Features\n"
    features = [
        (
            name,
            f"{each.how} ({each.enforcement})" if each.enforcement else each.how,
            f"{each.unsupported} ({each.source})" if each.unsupported else "",
        )
        for name, each in manifest.features.items()
    ]
    yield from markdown_table([("Feature", "How", "Why not"), *features], left=3)
    yield "\n## Telemetry\n"
    yield from markdown_table([TELEMETRY_HEADS, telemetry_cells(entry)], left=3)
    yield "\n## Settings other than its defaults\n"
    settings = [(each.name, each.profile, each.reason) for each in manifest.settings]
    settings += [
        (f"{key}={value}", "stock", "Set in the worker's environment.")
        for key, value in manifest.env.items()
    ]
    settings += [
        (f"{key}={value}", "stock", f"Replaces the usual value, for {name} alone.")
        for name, each in manifest.features.items()
        for key, value in each.env.items()
    ]
    yield from markdown_table([("Setting", "Profile", "Reason"), *settings], left=3)
