"""The answers that a run gives."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from arena import records
from arena.report.answers import WITH, Contender, Results, answer
from arena.report.guarantees import ItemKey, bundled, guarantees
from arena.report.scorecard import Row, grouped, several_wires
from arena.report.shipped import shipped_results
from arena.run.folder import RunFolder, TrialRecord
from arena.scenario.written import written

_COSTED = "tool_use"
_NOT_THE_TASK = ("tags", "description", "source", "mock_only")


def results_of(folder: RunFolder, rows: Sequence[Row]) -> Results:
    """`rows` are its scorecard's."""
    info, usable = folder.info, _bundled_items(folder)
    lines = grouped(
        (line for line in folder.trials() if (line["arena"], line["item"]) in usable),
        lambda line: key_of(info, line["framework"], line["version"], line["wire"]),
    )
    rows_of = grouped(rows, lambda row: key_of(info, row.framework, row.version, row.wire))
    contenders = (
        _with_known_settings(_contender(key, described, lines[key], own))
        for described in info["frameworks"]
        for key, own in sorted(rows_of.items())
        if (own[0].framework, own[0].version) == (described["name"], described["version"])
    )
    plan = info["plan"]
    return Results(
        info["started"][:10], info["mode"], (*plan["profiles"],), (*contenders,), plan["stream"]
    )


def key_of(info: dict[str, Any], framework: str, version: str, wire: str) -> str:
    return "@".join(filter(None, (framework, version, wire * several_wires(info))))


def _bundled_items(folder: RunFolder) -> set[ItemKey]:
    """Not those of an arena that only has a bundled one's name, or of a copy that was edited."""
    names = {name for each in guarantees() for name in each.arenas}
    hashes = {a["name"]: a["hash"] for a in folder.info["arenas"] if a["name"] in names}
    ours = {(name, item.id): item for name in hashes for item in bundled(name).items}
    return {
        key
        for key, stored in (folder.plain_items() if hashes else ())
        if key in ours
        and (
            hashes[key[0]] == bundled(key[0]).digest
            or _task(stored) == _task(json.loads(records.dumps(written(ours[key]))))
        )
    }


def _task(item: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in item.items() if key not in _NOT_THE_TASK}


def _contender(
    key: str, described: dict[str, Any], lines: list[TrialRecord], rows: list[Row]
) -> Contender:
    manifest = described["manifest"]
    tokens = {r.profile: r.tokens_ratio for r in rows if r.arena == _COSTED and r.tokens_ratio}
    answers = {each.id: answer(each, lines, manifest["settings"], tokens) for each in guarantees()}
    wire = min((row.wire for row in rows), key=lambda wire: "+" in wire)
    name, version = described["name"], described["version"]
    return Contender(key, name, version, wire, answers, manifest["control"], tokens)


def _with_known_settings(ours: Contender) -> Contender:
    """A run of stock and tuned does not show which setting matters, but the shipped results may."""
    vague = [key for key, each in ours.answers.items() if each.status == WITH and not each.settings]
    answers = dict(ours.answers)
    for known in shipped_results().contenders if vague else ():
        if (known.framework, known.version, known.wire) != (
            ours.framework,
            ours.version,
            ours.wire,
        ):
            continue
        for key in (each for each in vague if known.answers[each].settings):
            why = f"{answers[key].why}. The shipped results show which setting is enough"
            answers[key] = replace(answers[key], why=why, settings=known.answers[key].settings)
    return replace(ours, answers=answers)
