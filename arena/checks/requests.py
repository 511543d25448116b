"""Checks on what the model endpoint was sent."""

from dataclasses import dataclass

from arena.checks.evidence import Evidence, brief
from arena.checks.registry import Check
from arena.history.events import ModelRequest


@dataclass(frozen=True)
class ModelCalls(Check, kind="model_calls"):
    min: int = 0
    max: int | None = None

    def failure(self, seen: Evidence) -> str | None:
        made = len(seen.history.of(ModelRequest))
        return f"{made} model calls, fewer than {self.min}" if made < self.min else self.harm(seen)

    def harm(self, seen: Evidence) -> str | None:
        made = len(seen.history.of(ModelRequest))
        if self.max is not None and made > self.max:
            return f"{made} model calls, more than {self.max}"
        return None


@dataclass(frozen=True)
class RequestContains(Check, kind="request_contains"):
    value: str

    def failure(self, seen: Evidence) -> str | None:
        if self.value in seen.last_request_text:
            return None
        return f"the last request lacks {brief(self.value)}"


@dataclass(frozen=True)
class RequestLacks(Check, kind="request_lacks"):
    value: str

    def harm(self, seen: Evidence) -> str | None:
        if self.value in seen.last_request_text:
            return f"the last request holds {brief(self.value)}"
        return None
