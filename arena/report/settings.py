"""The settings, other than defaults, that stood behind a trial."""

from typing import Any

from arena.run.folder import TrialRecord
from arena.scenario.items import Item


def settings_used(line: TrialRecord, item: Item, info: dict[str, Any]) -> list[dict[str, Any]]:
    identity = (line["framework"], line["version"])
    entry = next(each for each in info["frameworks"] if (each["name"], each["version"]) == identity)
    return [
        setting
        for setting in entry["manifest"]["settings"]
        if setting["profile"] in ("stock", line["profile"])
        and (not setting["features"] or set(setting["features"]) & set(item.needs))
    ]
