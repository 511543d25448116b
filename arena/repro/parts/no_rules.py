"""Stands in for frameworks/shared/policy.py, which does nothing for a task that has no rules."""

from typing import Any


class Policy:
    """This scenario has no rules."""

    final = None

    def __init__(self, task: Any, declared: Any = ()) -> None: ...
    def refusal(self, name: str, arguments: Any) -> None: ...
    def record(self, name: str, result: str) -> None: ...
    def unmet(self) -> None: ...


def rules_of(task: Any, kind: str) -> dict[str, Any]:
    return {}


def with_bounds(task: Any) -> Any:
    return task
