"""What a live plan would use, going by the same plan against the scripted model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from arena.history.events import ModelReply, ModelRequest
from arena.history.record import History
from arena.model.billing import Billed
from arena.model.mock import Mock
from arena.model.prices import Price
from arena.run.plan import Plan
from arena.run.runner import Listener, Runner
from arena.run.task import Models


@dataclass(slots=True)
class Estimate:
    requests: int = 0
    tokens: int = 0
    dollars: float | None = 0
    errors: int = 0
    """Trials that ended in error, and are not counted."""
    warnings: tuple[str, ...] = ()
    """What would stop the run, or have it refused."""


async def estimate(
    plan: Plan, models: Models, prices: Mapping[str, Price], jobs: int, say: Callable[[str], None]
) -> Estimate:
    # The scripted model repeats itself, so one round stands for all. A shard cuts across rounds.
    rounds = plan.repeats if plan.shard[1] == 1 else 1
    found = Estimate()

    def add(line: dict[str, Any], history: History) -> None:
        if line["verdict"] == "error":
            found.errors += rounds
            return
        times = rounds * line.get("attempts", 1)
        wires = {request.number: request.wire for request in history.of(ModelRequest)}
        for reply in history.of(ModelReply):
            if usage := reply.usage:
                found.requests += times
                used = Billed(usage.prompt_tokens, usage.completion_tokens, usage.cached_tokens)
                found.tokens += times * used.tokens
                price = prices.get(models.names[wires[reply.number]])
                known = found.dollars
                found.dollars = (
                    known + times * price.cost(used) if price and known is not None else None
                )

    listener = Listener(say, add, lambda entry, facts: None)
    await Runner(replace(plan, repeats=plan.repeats // rounds), Mock(), models, listener).run(jobs)
    return found
