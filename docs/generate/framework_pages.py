"""A hook for mkdocs, which adds a page for each framework, from its folder and the figures."""

from collections.abc import Iterator

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from arena.report.text import markdown, markdown_table
from arena.scenario.profiles import PROFILES
from arena.subjects.entry import Entry
from arena.subjects.manifest import Expectation
from docs.generate import blocks
from docs.generate.feature_blocks import TELEMETRY_HEADS, telemetry_cells
from docs.generate.figures import Figures


def on_files(files: Files, config: MkDocsConfig) -> None:
    figures = Figures.load()
    listed = next(each["Frameworks"] for each in config["nav"] if "Frameworks" in each)
    for entry in sorted(figures.plan.entries, key=lambda entry: entry.name):
        place, text = f"frameworks/{entry.name}.md", "\n".join(framework_page(figures, entry))
        files.append(File.generated(config, place, content=text))
        listed.append(place)


def framework_page(figures: Figures, entry: Entry) -> Iterator[str]:
    manifest, facts = entry.manifest, figures.frameworks.get(entry.name, {})
    yield f"# {markdown(manifest.title)}\n"
    package = f"`{manifest.package}` {entry.version}" if manifest.package else "No package"
    mebibytes = (facts.get("installed_bytes") or 0) / 2**20
    size = f"{mebibytes:,.0f} MiB in {facts.get('packages')} packages"
    yield f"{package}, {size}." if manifest.package else f"{package}."
    yield f"Wires: {', '.join(manifest.wires)}; its own default is {manifest.usual_wire}."
    yield f"Streaming: {manifest.streams}. {markdown(manifest.wires_source)}".strip()
    yield f"\n```sh\narena run -f {entry.name} -a all --profile all\n```\n"
    yield "## Results\n"
    results = [
        (arena.name, *(blocks.score(figures, entry, each, arena.name) for each in PROFILES))
        for arena in figures.plan.arenas
    ]
    yield from markdown_table([("Arena", *PROFILES), *results], left=3)
    yield "\n## Known failures\n"
    known = [
        (
            f"{each.arena}: {each.item if isinstance(each.item, str) else ', '.join(each.item)}",
            ", ".join([each.profile.replace("*", "both"), *_conditions(each)]),
            ", ".join(each.wires).replace("*", "all"),
            ", ".join(each.codes),
            each.reason,
        )
        for each in entry.framework.expectations
    ]
    yield from markdown_table([("Items", "Profile", "Wires", "Findings", "Cause"), *known], left=5)
    if own := [(", ".join(each.trials), each.what) for each in manifest.own_lines]:
        yield "\n## Passes that rest on the adapter's own lines (†)\n"
        yield from markdown_table([("Trials", "What the adapter does"), *own], left=2)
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
    pairs = manifest.features.items()
    if apart := [(name, *pair) for name, each in pairs for pair in each.apart.items()]:
        yield "\n## Features that it cannot have together\n"
        yield from markdown_table([("Feature", "With", "Why not"), *apart], left=3)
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


def _conditions(known: Expectation) -> list[str]:
    upgrade = (
        f"only from {known.upgrade_from} to {known.version.replace('*', 'the locked version')}"
    )
    return [*["varies"] * known.varies, *[upgrade] * (known.upgrade_from != "*")]
