"""What the report and `show` tell of one trial, beside its timeline."""

from dataclasses import asdict
from typing import Any

from arena.history.additions import Addition, additions
from arena.history.events import ModelRequest
from arena.report.text import visible
from arena.report.timeline import moments
from arena.run.expectations import RESTARTED
from arena.run.folder import RunFolder, TrialRecord
from arena.run.marks import rests_on_adapter
from arena.scenario.items import Item
from arena.scenario.profiles import added_by

MOST_REQUESTS, MOST_MOMENTS, MOST_CHARACTERS = 10, 300, 60_000
"""Past these a page shows the beginning and the end, and names the command for the rest."""
_FIGURES = ("model_calls", "tool_calls", "effects", "request_bytes", "prompt_tokens", "latency_ms")


def trial_page(folder: RunFolder, line: TrialRecord) -> dict[str, Any]:
    """The report loads it only when the trial is opened."""
    history, item = folder.history(line), folder.items[line["arena"], line["item"]]
    requests, told = history.of(ModelRequest), list(moments(history))
    start = told[0].ms if told else 0
    return {
        "about": item.description,
        "source": item.source,
        # The timeline gives each conversation's message, with its values filled in.
        "input": "" if item.unscripted else item.input[:MOST_CHARACTERS],
        "checks": item.checks,
        "findings": [[each["code"], each["text"]] for each in line.get("findings", ())],
        "known": known if (known := line.get("expected", {}).get("reason")) != RESTARTED else None,
        "remarks": remarks(line),
        "figures": {key: line[key] for key in _FIGURES} | line["measures"],
        "moments": [
            [round(each.ms - start), each.actor, each.text[:1000], each.request]
            for each in _ends(told, MOST_MOMENTS)
        ],
        "momentCount": len(told),
        "requests": [
            {"number": each.number, "size": each.size, "body": each.body[:MOST_CHARACTERS]}
            for each in _ends(requests, MOST_REQUESTS)
        ],
        "requestCount": len(requests),
        "added": [asdict(each) for each in additions(item, history)] if requests else [],
        "log": history.final().log,
        "settings": [each["name"] for each in settings_used(line, item, folder.info)],
    }


def remarks(line: TrialRecord) -> list[str]:
    """What a reader must know before she credits or blames the framework."""
    said = []
    if rests_on_adapter(line):
        said.append(f"† This pass rests on the adapter's own lines: {line['own_lines']}")
    if line.get("restarted"):
        said.append("It stores nothing during a run, so the job was started again after the kill.")
    if others := line.get("other_wires"):
        verdicts = ", ".join(f"{verdict} on {wire}" for wire, verdict in others.items())
        said.append(f"The verdict depends on the wire. It is known to be {verdicts}.")
    return said


def settings_used(line: TrialRecord, item: Item, info: dict[str, Any]) -> list[dict[str, Any]]:
    """Those, other than defaults, that stood behind it."""
    identity = (line["framework"], line["version"])
    entry = next(each for each in info["frameworks"] if (each["name"], each["version"]) == identity)
    added = added_by(line["profile"])
    return [
        setting
        for setting in entry["manifest"]["settings"]
        if (setting["profile"] in ("stock", line["profile"]) or setting.get("id") in added)
        and (not setting["features"] or set(setting["features"]) & set(item.needs))
    ]


def addition_lines(added: list[Addition], number: int) -> list[str]:
    """A framework's additions to a request, for a terminal."""
    total = sum(each.size for each in added)
    lines = [f"Added to request {number}: {f'{total:,} bytes' if added else 'nothing'}"]
    for each in added:
        lines += ["", visible(f"{each.place} ({each.size:,} bytes)")]
        lines += [f"+ {visible(line)}" for line in each.text.split("\n")]
    return lines


def _ends(things: list[Any], most: int) -> list[Any]:
    return things if len(things) <= most else things[: most // 2] + things[-(most // 2) :]
