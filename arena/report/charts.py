"""Which charts a run gives."""

from collections.abc import Callable, Iterator
from statistics import mean, median
from typing import Any

from arena.report import svg
from arena.report.answers import WITH, Answer, Results
from arena.report.footnotes import Footnotes
from arena.report.scorecard import (
    BASELINE,
    grouped,
    micro_dollars,
    passed_by_stopping,
    price,
    price_in_words,
    several_wires,
    tokens_of,
)
from arena.report.svg import Picture, Points
from arena.run.folder import TrialRecord
from arena.scenario.items import Item

_PLAIN_ARENA = "tool_use"
_KINDS = {"yes": "pass", WITH: "fail", "no": "silent", "not measured": "none"}
_GROWTH = ("turns", "tools")
Groups = dict[str, list[TrialRecord]]
"""Each framework's trials, by its label."""
Named = Iterator[tuple[str, Picture]]
Figure = Callable[[list[TrialRecord]], float]


def charts(
    info: dict[str, Any],
    lines: list[TrialRecord],
    items: dict[tuple[str, str], Item],
    profile: str,
    narrow: bool = False,
) -> dict[str, Picture]:
    """By file name. A chart with nothing to show is left out, and a grid where it is narrow."""
    caption = f"{info['mode']} mode, {profile}, {info['started'][:10]}"
    groups = grouped((t for t in lines if t["profile"] == profile), lambda t: _label(info, t))
    passed = {label: [t for t in own if t["verdict"] == "pass"] for label, own in groups.items()}
    found = {"verdicts": _verdicts(info, groups, caption)} if groups and not narrow else {}
    found |= _costs(info, {label: own for label, own in passed.items() if own}, caption, narrow)
    found |= _growth(passed, items, caption, narrow)
    return {f"{name}.svg": picture for name, picture in found.items()}


def guarantee_chart(results: Results) -> Picture | None:
    if not (columns := results.leading()):
        return None
    notes, rows = Footnotes(), []
    for row in results.contenders:
        answers = (row.answers[each.id] for each in columns)
        rows.append((row.label, [svg.Cell(_kind(each), notes.cell(each)) for each in answers]))
    heads, note = [each.label for each in columns], f"Measured {results.circumstances}."
    return svg.grid_chart("What each framework guarantees", note, heads, rows, notes.said(), 132)


def _kind(answer: Answer) -> str:
    return "none" if answer.lacks else _KINDS[answer.status]


def _label(info: dict[str, Any], line: TrialRecord) -> str:
    wire = f"({line['wire']})" if several_wires(info) else ""
    return " ".join(filter(None, (line["framework"], line["version"], wire)))


def _verdicts(info: dict[str, Any], groups: Groups, caption: str) -> Picture:
    ran = {line["arena"] for lines in groups.values() for line in lines}
    arenas = [each["name"] for each in info["arenas"] if each["name"] in ran]
    # By name, controls first: an order by passes would be an overall score in disguise.
    labels = sorted(groups, key=lambda name: (not name.startswith((BASELINE, "openai_sdk")), name))
    rows = [(label, [_cell(groups[label], arena) for arena in arenas]) for label in labels]
    note = f"{caption}. {svg.VERDICT_KEY}"
    return svg.grid_chart("Trials passed, of those planned", note, arenas, rows)


def _cell(lines: list[TrialRecord], arena: str) -> svg.Cell:
    if not (own := [line for line in lines if line["arena"] == arena]):
        return svg.Cell("none", "not run")
    return svg.verdict_cell(own, stopped=sum(map(passed_by_stopping, own)))


def _costs(info: dict[str, Any], passed: Groups, caption: str, narrow: bool) -> Named:
    """Over one set of items for everyone, since a mean over different items compares nothing."""
    keys = [{(t["arena"], t["item"]) for t in lines} for lines in passed.values()]
    common = set.intersection(*keys) if keys else set()
    common = {key for key in common if key[0] == _PLAIN_ARENA} or common
    if not common:
        return
    arenas = {arena for arena, _ in common}
    where = f" of {min(arenas)}" if len(arenas) == 1 else ""
    note = f"{caption}. Items{where} that all passed: {len(common)}. Grey: controls."
    controls = {each["name"] for each in info["frameworks"] if each["manifest"]["control"]}

    def chart(title: str, figure: Figure, form: str) -> Picture:
        bars = []
        for label, lines in _on_items(passed, common).items():
            value, control = figure(lines), lines[0]["framework"] in controls
            bars.append(svg.Bar(label, value, form.format(value), control))
        return svg.bar_chart(title, note, bars, narrow)

    timed = {None: "", 1: ", one at a time"}.get(jobs := info.get("jobs"), f", {jobs} at once")
    title = f"Median latency of a trial, without start-up (ms{timed})"
    yield "latency", chart(title, _latency, "{:,.1f} ms")
    yield "tokens", chart(f"Mean tokens of a trial ({info['tokens']})", _tokens, "{:,.0f} tokens")
    if prices := price(info):
        title = f"Cost of 1,000 trials (USD; {price_in_words(prices)})"
        yield "cost", chart(title, lambda lines: _dollars(lines, prices), "${:,.2f}")


def _on_items(groups: Groups, keys: set[tuple[str, str]]) -> Groups:
    return {k: [t for t in v if (t["arena"], t["item"]) in keys] for k, v in groups.items()}


def _latency(lines: list[TrialRecord]) -> float:
    return float(median(line["latency_ms"] for line in [t for t in lines if t["warm"]] or lines))


def _tokens(lines: list[TrialRecord]) -> float:
    return float(mean(map(tokens_of, lines)))


def _calls(lines: list[TrialRecord]) -> float:
    return float(mean(line["model_calls"] for line in lines))


def _dollars(lines: list[TrialRecord], prices: dict[str, float]) -> float:
    return float(mean(micro_dollars(line, prices) for line in lines) / 1000)


def _growth(
    groups: Groups, items: dict[tuple[str, str], Item], caption: str, narrow: bool
) -> Named:
    for measure in _GROWTH:
        title = f"Tokens of a whole run, by the number of {measure}"
        if panels := _series(groups, measure, _tokens):
            yield f"growth-{measure}", _panels(title, caption, measure, panels, panels, narrow)
    styles = {each.variant for item in items.values() for each in item.features if each.variant}

    def of_style(style: str) -> Groups:
        keys = {k for k, item in items.items() if any(f.variant == style for f in item.features)}
        return _on_items(groups, keys)

    for style in sorted(styles):
        for name, what, figure in (("calls", "Model calls", _calls), ("tokens", "Tokens", _tokens)):
            if panels := _series(of_style(style), "roles", figure):
                title = f"{what} by the number of roles: {style.replace('_', ' ')}"
                beside = _series(of_style("pipeline"), "roles", figure)
                picture = _panels(title, caption, "roles", panels, beside, narrow)
                yield f"delegation-{style}-{name}", picture


def _series(groups: Groups, measure: str, figure: Figure) -> dict[str, Points]:
    series: dict[str, Points] = {}
    for label, lines in groups.items():
        measured = (line for line in lines if measure in line["measures"])
        if len(at := grouped(measured, lambda line: line["measures"][measure])) > 1:
            series[label] = [(x, figure(at[x])) for x in sorted(at)]
    return series


def _panels(
    title: str,
    caption: str,
    axis: str,
    panels: dict[str, Points],
    beside: dict[str, Points],
    narrow: bool,
) -> Picture:
    yardstick = next((v for label, v in beside.items() if label.split()[0] == BASELINE), ())
    dashed = " Dashed: baseline's pipeline." if axis == "roles" else " Dashed: baseline."
    note = f"{caption}. Trials that passed.{dashed if yardstick else ''}"
    return svg.panel_chart(title, note, axis, list(panels.items()), yardstick, narrow)
