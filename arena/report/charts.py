"""Which charts a run gives."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import mean, median
from typing import Any

from arena.report.scorecard import BASELINE, Row, micro_dollars, price, price_in_words, scorecard
from arena.report.svg import (
    VERDICT_KEY,
    Bar,
    Cell,
    Points,
    bar_chart,
    grid_chart,
    panel_chart,
    verdict_cell,
)
from arena.run.folder import TrialRecord
from arena.scenario.items import Item

_PLAIN_ARENA = "tool_use"
_GROWTH = ("turns", "tools")


def charts(
    info: dict[str, Any], lines: list[TrialRecord], items: dict[tuple[str, str], Item], profile: str
) -> dict[str, str]:
    """SVG text by file name. A chart with nothing to show is left out."""
    lines = [line for line in lines if line["profile"] == profile]
    by_wire = len(info["plan"]["wires"]) > 1
    caption = f"{info['mode']} mode, {profile}, {info['started'][:10]}"
    groups: dict[str, list[TrialRecord]] = defaultdict(list)
    for line in lines:
        groups[_label(line["framework"], line["version"], line["wire"] if by_wire else "")].append(
            line
        )
    found = {"verdicts": _verdicts(scorecard(info, lines), by_wire, caption)} if lines else {}
    found |= _costs(info, groups, caption)
    found |= _growth(groups, items, caption)
    return {f"{name}.svg": text for name, text in found.items()}


def _label(framework: str, version: str, wire: str) -> str:
    return " ".join(filter(None, (framework, version, wire and f"({wire})")))


def _verdicts(rows: list[Row], by_wire: bool, caption: str) -> str:
    arenas = list(dict.fromkeys(row.arena for row in rows))
    table: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in rows:
        table[_label(row.framework, row.version, row.wire if by_wire else "")][row.arena] = row
    # By name, controls first: an order by passes would be an overall score in disguise.
    labels = sorted(
        table, key=lambda label: (not label.startswith((BASELINE, "openai_sdk")), label)
    )
    cells = [(label, [_cell(table[label].get(arena)) for arena in arenas]) for label in labels]
    note = f"{caption}. {VERDICT_KEY}"
    return grid_chart("Trials passed, of those planned", note, arenas, cells)


def _cell(row: Row | None) -> Cell:
    if row is None:
        return Cell("none", "not run")
    counts = (row.passed, row.failed, row.unsupported, row.errors, row.silently_wrong)
    return verdict_cell(*counts, row.stopped, row.varies)


def _costs(
    info: dict[str, Any], groups: dict[str, list[TrialRecord]], caption: str
) -> dict[str, str]:
    """Over one set of items for everyone, since a mean over different items compares nothing."""
    passed = {
        label: [t for t in lines if t["verdict"] == "pass"] for label, lines in groups.items()
    }
    keys = [{(t["arena"], t["item"]) for t in lines} for lines in passed.values() if lines]
    common = set.intersection(*keys) if keys else set()
    common = {key for key in common if key[0] == _PLAIN_ARENA} or common
    if not common:
        return {}
    shared = {
        label: [t for t in lines if (t["arena"], t["item"]) in common]
        for label, lines in passed.items()
        if lines
    }
    arenas = {arena for arena, _ in common}
    where = f" of {min(arenas)}" if len(arenas) == 1 else ""
    note = f"{caption}. Items{where} that all passed: {len(common)}. Grey: controls."
    controls = {each["name"] for each in info["frameworks"] if each["manifest"]["control"]}

    def bars(value: Callable[[list[TrialRecord]], float], form: str) -> list[Bar]:
        values = {label: value(lines) for label, lines in shared.items()}
        return [
            Bar(label, v, form.format(v), shared[label][0]["framework"] in controls)
            for label, v in values.items()
        ]

    found = {
        "latency": bar_chart(
            "Median latency of a trial, without start-up (ms; time with -j 1)",
            note,
            bars(_latency, "{:,.1f} ms"),
        ),
        "tokens": bar_chart(
            f"Mean tokens of a trial ({info['tokens']})", note, bars(_tokens, "{:,.0f} tokens")
        ),
    }
    if prices := price(info):
        title = f"Cost of 1,000 trials (USD; {price_in_words(prices)})"
        found["cost"] = bar_chart(
            title, note, bars(lambda lines: _dollars(lines, prices), "${:,.2f}")
        )
    return found


def _latency(lines: list[TrialRecord]) -> float:
    return float(median(line["latency_ms"] for line in [t for t in lines if t["warm"]] or lines))


def _tokens(lines: list[TrialRecord]) -> float:
    return float(mean(line["prompt_tokens"] + line["completion_tokens"] for line in lines))


def _calls(lines: list[TrialRecord]) -> float:
    return float(mean(line["model_calls"] for line in lines))


def _dollars(lines: list[TrialRecord], prices: dict[str, float]) -> float:
    return float(mean(micro_dollars(line, prices) for line in lines) / 1000)


def _growth(
    groups: dict[str, list[TrialRecord]], items: dict[tuple[str, str], Item], caption: str
) -> Iterator[tuple[str, str]]:
    for measure in _GROWTH:
        title = f"Tokens of a whole run, by the number of {measure}"
        if panels := _series(groups, measure, _tokens):
            yield f"growth-{measure}", _panels(title, caption, measure, panels, panels)
    styles = {each.variant for item in items.values() for each in item.features if each.variant}

    def of_style(style: str) -> dict[str, list[TrialRecord]]:
        keys = {
            key for key, item in items.items() if any(f.variant == style for f in item.features)
        }
        return {k: [t for t in v if (t["arena"], t["item"]) in keys] for k, v in groups.items()}

    for style in sorted(styles):
        for name, value in (("calls", _calls), ("tokens", _tokens)):
            if panels := _series(of_style(style), "roles", value):
                what = "Model calls" if name == "calls" else "Tokens"
                title = f"{what} by the number of roles: {style.replace('_', ' ')}"
                yardstick = _series(of_style("pipeline"), "roles", value)
                yield (
                    f"delegation-{style}-{name}",
                    _panels(title, caption, "roles", panels, yardstick),
                )


def _series(
    groups: dict[str, list[TrialRecord]], measure: str, value: Callable[[list[TrialRecord]], float]
) -> dict[str, Points]:
    series: dict[str, Points] = {}
    for label, lines in groups.items():
        at: dict[float, list[TrialRecord]] = defaultdict(list)
        for line in lines:
            if line["verdict"] == "pass" and measure in line["measures"]:
                at[line["measures"][measure]].append(line)
        if len(at) > 1:
            series[label] = [(x, value(at[x])) for x in sorted(at)]
    return series


def _panels(
    title: str, caption: str, axis: str, panels: dict[str, Points], beside: dict[str, Points]
) -> str:
    yardstick = next((v for label, v in beside.items() if label.split()[0] == BASELINE), ())
    dashed = " Dashed: baseline's pipeline." if axis == "roles" else " Dashed: baseline."
    note = f"{caption}. Trials that passed.{dashed if yardstick else ''}"
    return panel_chart(title, note, axis, list(panels.items()), yardstick)
