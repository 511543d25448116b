"""What a trial's line says beside its verdict, from the manifest and the known verdicts."""

from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from arena.run.expectations import matches
from arena.run.plan import IDENTITY, Trial


def marks_of(trial: Trial) -> dict[str, Any]:
    if trial.unsupported():
        return {"not_measured": True} if trial.unmeasured else {}
    marks = {
        "restarted": trial.restarted,
        "upgrade_from": trial.entry.earlier and trial.entry.earlier.version,
        "own_lines": _own_lines(trial),
        "other_wires": _other_wires(trial),
    }
    return {key: value for key, value in marks.items() if value}


def rests_on_adapter(line: dict[str, Any]) -> bool:
    return line["verdict"] == "pass" and "own_lines" in line


def _own_lines(trial: Trial) -> str | None:
    name = f"{trial.arena.name}/{trial.item.id}"
    profile = trial.nearest_profile(trial.needs)
    for each in trial.entry.manifest.own_lines:
        applies = profile in each.profiles and trial.wire in each.wires
        if applies and any(fnmatchcase(name, pattern) for pattern in each.trials):
            return each.what
    return None


def _other_wires(trial: Trial) -> dict[str, str]:
    """The known verdict on each wire where it is not the one known for this wire."""
    known = trial.entry.framework.expectations
    if trial.item.wire or all(each.wire == "*" for each in known):
        return {}

    def verdict(one: Trial) -> str:
        line = dict(zip(IDENTITY, one.key, strict=True))
        return next((each.verdict for each in known if matches(each, line)), "pass")

    here = verdict(trial)
    others = (replace(trial, wire=w) for w in trial.entry.manifest.wires if w != trial.wire)
    return {
        each.wire: there
        for each in others
        if (there := verdict(each)) != here and not each.unsupported()
    }
