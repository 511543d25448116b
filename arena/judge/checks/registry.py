"""The kinds of check: each subclass of `Check` here, or in a feature's checks.py."""

import importlib
import json
import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, ClassVar, dataclass_transform

from arena import records
from arena.discovery import import_parts
from arena.errors import UsageError, suggest
from arena.judge.evidence import Evidence
from arena.judge.findings import Finding
from arena.scenario.items import Item
from arena.scenario.placeholders import fill_random

_KINDS: dict[str, type["Check"]] = {}


class NotShown(Exception):
    """The subject has no such feature, so the trial is `unsupported`."""


class Unproven(Exception):
    """The history cannot settle the check either way, so the trial is an `error`."""


@dataclass_transform(frozen_default=True)
class Check:
    """A subclass is a frozen dataclass, whose fields are its keys in dataset.jsonl."""

    kind: ClassVar[str]

    allows_trimming: ClassVar[bool] = False
    """With it, an item lets old turns drop out of the conversation."""
    scripted_only: ClassVar[bool] = False
    """It judges what a real model cannot be made to do on cue."""
    reads_state: ClassVar[bool] = False
    """It judges the state that the item's handlers keep."""

    def __init_subclass__(cls, kind: str = "") -> None:
        """Without a `kind`, it only holds what several checks share."""
        dataclass(frozen=True)(cls)
        if kind:
            cls.kind, _KINDS[kind] = kind, cls

    def skipped(self, seen: Evidence) -> Finding | None:
        """Why a run that reported success shows nothing for `failure` to judge."""
        return None

    def failure(self, seen: Evidence) -> Finding | None:
        """What is wrong with a run that reported success, beyond what `harm` finds."""
        return None

    def against_success(self, seen: Evidence) -> Finding | None:
        return self.skipped(seen) or self.failure(seen)

    def harm(self, seen: Evidence) -> Finding | None:
        """What is wrong however the run ended: the part of the check that is about safety."""
        return None

    def outcome(self, seen: Evidence) -> str | None:
        """A name for the outcome that says more than the general ones."""
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        return {}

    def problems(self) -> list[str]:
        """What is wrong with the check itself, for `validate`."""
        return []

    def misfits(self, item: Item) -> Iterable[str]:
        """For `validate` too: what it names that the item lacks, or why it could never fail."""
        return ()


class RequestCheck(Check):
    """Its `failure` is asked only if the model could read some request."""

    def skipped(self, seen: Evidence) -> Finding | None:
        return seen.unasked()


@cache
def kinds() -> dict[str, type[Check]]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        importlib.import_module(f"{__package__}.{module.name}")
    import_parts("checks")
    return _KINDS


def build_check(data: dict[str, Any], place: str) -> Check:
    kind = data.get("type")
    if not isinstance(kind, str) or kind not in kinds():
        raise UsageError(f"{place}: unknown check type {kind!r}; {suggest(str(kind), kinds())}")
    members = {key: value for key, value in data.items() if key != "type"}
    return records.build(kinds()[kind], members, f"{place} ({kind})")


def check_of_trial(data: dict[str, Any], seed: str, place: str) -> Check:
    """With the trial's random values. One that holds none serves every trial."""
    text = json.dumps(data)
    return build_check(fill_random(data, seed), place) if "{{" in text else _shared(text, place)


@lru_cache(maxsize=1024)
def _shared(text: str, place: str) -> Check:
    return build_check(json.loads(text), place)
