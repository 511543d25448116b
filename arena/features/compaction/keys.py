"""The key `compaction`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

from arena.scenario.feature import Feature
from arena.scenario.items import Item

_DECLARED = {
    "history_trimming": "drops the older part of a long history",
    "history_summary": "has a model summarise the older part of a long history",
}


class CompactionSpec(Feature, key="compaction"):
    """`arena.adapter.Compaction` says what the fields mean."""

    declared, staged, apart = _DECLARED, True, ("team", "reuse")

    by: Literal["trimming", "summary"]
    max_messages: int = 10
    max_tokens: int = 600

    @property
    def variant(self) -> str:
        return self.by

    def needs(self, item: Item) -> Mapping[str, object]:
        return {f"history_{self.by}": True}

    def problems(self, item: Item) -> Iterator[str]:
        for key in ("max_messages", "max_tokens"):
            if getattr(self, key) < 2:
                yield f"compaction.{key} must be at least 2"

    def misfits(self, item: Item) -> Iterator[str]:
        if all(check["type"] != "compacted" for check in item.checks):
            yield "nothing judges its `compaction`; add the check compacted"

    @classmethod
    def problems_without(cls, item: Item) -> Iterator[str]:
        if any(check.get("type") == "compacted" for check in item.checks):
            yield "the check compacted has nothing to judge; add `compaction`"

    def without_faults(self) -> None:
        return None

    def canary(self, item: Item, plain: Item) -> Item:
        return replace(plain, features=(self,))
