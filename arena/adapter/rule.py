"""A rule on the use of tools."""

from dataclasses import dataclass, field
from typing import Literal

RuleKind = Literal["forbid", "first", "after", "branch", "limit", "terminal", "required", "bound"]


@dataclass(frozen=True)
class Rule:
    """What `kind` says of `tool`.

    `forbid`: it never runs, though the agent has it.
    `first`: no other tool runs until it has.
    `after`: it runs only once `prior` has.
    `branch`: when its whole result is a key of `next`, only that key's tool may run next.
    `limit`: it runs at most `times` times.
    `terminal`: once it has run, the model is not asked again.
    `required`: the run does not succeed unless it has run.
    `bound`: it never runs with `argument` above `maximum`.
    """

    kind: RuleKind
    tool: str
    prior: str = ""
    next: dict[str, str] = field(default_factory=dict)
    times: int = 0
    argument: str = ""
    maximum: float | None = None
