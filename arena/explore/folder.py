"""An exploration's folder: a run of the confirming trials, the arena `found`, and a summary."""

import contextlib
import json
from collections.abc import Sequence
from typing import Any

from arena import outputs
from arena.explore.causes import Cause, gravity
from arena.explore.ingredients import Scenario, id_of, in_order
from arena.explore.items import write_item
from arena.explore.search import Search
from arena.explore.summary import FOUND, SUMMARY
from arena.load.arenas import load_arena
from arena.load.compiler import CONFIG, DATASET, SCRIPT
from arena.run.folder import RunFolder, TrialWriter, key_of

REPORTED = ("new", "unconfirmed", "known")
"""The causes that are held against the subject, and so have an item and a trial."""
_ORDER = (*REPORTED, "ours", "error", "unsupported")
_CONFIG = 'format = 1\ndescription = "The smallest scenario for each cause that a search found."\n'


class ExplorationFolder:
    """It is whole after each cause, so that a search can end at any moment."""

    def __init__(self, run: RunFolder) -> None:
        self.run, self.path = run, run.path
        self._found: dict[Scenario, set[str]] = {}
        """With the tags of each one's item."""
        self._keys: set[tuple[Any, ...]] = set()

    def add(self, cause: Cause) -> None:
        if cause.status not in REPORTED:
            return
        played, tuned = cause.played, cause.scenario & {"tuned"}
        self._found.setdefault(cause.scenario - tuned, set()).update({cause.status, *tuned})
        self._write_arena()
        arena = load_arena(self.path / FOUND)
        self.run.save_items({(FOUND, item.id): item for item in arena.items})
        if key_of(played.line) not in self._keys:
            self._keys.add(key_of(played.line))
            if cause.status == "known":
                known = {"verdict": "fail", "reason": cause.reason, "varies": cause.varies}
                played.line["expected"] = known
            with contextlib.closing(TrialWriter(self.run)) as writer:
                writer.add(played.line, played.history)
        described = {"name": FOUND, "description": arena.description, "hash": arena.digest}
        self.run.info["arenas"] = [described]
        self.run.info["plan"]["trials"] = len(self._keys)
        self.run.save_info()

    def save_summary(self, searches: Sequence[Search], trials: int, finished: bool) -> None:
        summary = {
            "format": 1,
            "seed": self.run.info["seed"],
            "trials": trials,
            "finished": finished,
            "subjects": [_of_search(each) for each in searches],
        }
        outputs.write_atomically(self.path / SUMMARY, json.dumps(summary, indent=1) + "\n")

    def _write_arena(self) -> None:
        written = [(*write_item(each), tags) for each, tags in self._found.items()]
        lines = (json.dumps(item | {"tags": sorted(tags)}) + "\n" for item, _, tags in written)
        scripts = ",\n".join(f"  {json.dumps(i['id'])}: {json.dumps(s)}" for i, s, _ in written)
        files = {SCRIPT: f"{{\n{scripts}\n}}\n", DATASET: "".join(lines), CONFIG: _CONFIG}
        for name, text in files.items():
            outputs.write_atomically(self.path / FOUND / name, text)


def _of_search(search: Search) -> dict[str, Any]:
    entry, drawer = search.bench.entry, search.drawer

    def rank(cause: Cause) -> tuple[Any, ...]:
        return _ORDER.index(cause.status), gravity(cause.code), cause.code, id_of(cause.scenario)

    return {
        "framework": entry.name,
        "version": entry.version,
        "scenarios": search.verdicts.total(),
        "verdicts": dict(sorted(search.verdicts.items())),
        "further_trials": max(0, search.bench.trials - search.verdicts.total()),
        "pairs": len(drawer.pairs),
        "triples": drawer.triples,
        "states": len(drawer.states),
        "causes": [described(cause) for cause in sorted(search.causes, key=rank)],
    }


def described(cause: Cause) -> dict[str, Any]:
    line = cause.played.line
    finding = {each["code"]: each for each in line["findings"]}.get(cause.code, {})
    return {
        **{key: line[key] for key in ("framework", "version", "item", "profile", "wire", "stream")},
        "status": cause.status,
        "code": cause.code,
        "harm": finding.get("harm", ""),
        "text": finding.get("text", line["reason"]),
        "ingredients": in_order(cause.scenario),
        "reason": cause.reason,
        "varies": cause.varies,
        "first": cause.first,
        "seen": max(1, cause.seen),
    }
