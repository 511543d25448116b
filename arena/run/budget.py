"""The caps on a live run. A request is sent only if the worst that it could cost still fits."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from arena.errors import HarnessError
from arena.history.events import ModelReply, ModelRequest
from arena.history.record import History
from arena.model.prices import Price
from arena.server.proxy import request_fields
from arena.server.replies import cache_writes
from arena.wire.conversation import Usage

ASSUMED_OUTPUT = 4096
"""Tokens held for a reply when neither the request nor the price table limits it."""
PROMPT_MARGIN = 1000
"""Tokens that a provider may add to a prompt, such as its own instructions on tools."""
_OUTPUT_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


@dataclass(frozen=True, slots=True)
class Amount:
    tokens: int = 0
    dollars: float = 0
    """Of the tokens that have a price."""

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.tokens + other.tokens, self.dollars + other.dollars)


class Budget:
    def __init__(self, cap: Amount, prices: Mapping[str, Price]) -> None:
        self.cap, self.prices = cap, prices
        self.spent = Amount()
        self.on_change: Callable[[], None] = lambda: None
        self._open: list[Reservation] = []
        self._settled = asyncio.Event()
        self._longest_output = ASSUMED_OUTPUT

    @property
    def committed(self) -> Amount:
        """What has been spent, and the worst that the requests in flight can add."""
        return sum((each.worst for each in self._open), self.spent)

    async def admit(self, asked: ModelRequest, earlier: list[ModelReply]) -> "Reservation":
        fields = request_fields(asked)
        price = self.prices.get(str(fields.get("model")))
        # No token is shorter than a byte.
        prompt = asked.size + PROMPT_MARGIN
        if fields.get("previous_response_id") or "item_reference" in asked.body:
            prompt += max((_tokens(reply.usage) for reply in earlier if reply.usage), default=0)
        usage = Usage(prompt, self._most_output(fields, price))
        worst = _amount(usage, price, written=prompt if price and price.cache_write else 0)
        while self._passes(self.committed + worst):
            if not self._open:
                raise HarnessError(self._explain(worst))
            self._settled.clear()
            await self._settled.wait()
        self._open.append(Reservation(self, price, usage, worst))
        self.on_change()
        return self._open[-1]

    def close(self, reservation: "Reservation", usage: Usage, written: int) -> None:
        self._open.remove(reservation)
        self.spent += _amount(usage, reservation.price, written)
        self._settled.set()
        self.on_change()

    def note_output(self, tokens: int) -> None:
        self._longest_output = max(self._longest_output, tokens)

    def _most_output(self, fields: dict[str, Any], price: Price | None) -> int:
        stated = [fields[name] for name in _OUTPUT_LIMITS if _is_count(fields.get(name))]
        most = max(stated, default=(price and price.max_output) or self._longest_output)
        return int(most * (fields["n"] if _is_count(fields.get("n")) else 1))

    def _passes(self, amount: Amount) -> bool:
        return amount.tokens > self.cap.tokens or amount.dollars > self.cap.dollars

    def _explain(self, worst: Amount) -> str:
        if self.spent.tokens + worst.tokens > self.cap.tokens:
            return (
                f"stopped by --max-tokens {self.cap.tokens}: {self.spent.tokens:,} are used, and "
                f"the next request could take {worst.tokens:,}; raise the cap to go on"
            )
        return (
            f"stopped by --max-cost {self.cap.dollars:g}: ${self.spent.dollars:.4f} is spent, and "
            f"the next request could cost ${worst.dollars:.4f}; raise the cap to go on"
        )


@dataclass(frozen=True, eq=False, slots=True)
class Reservation:
    budget: Budget
    price: Price | None
    most: Usage
    worst: Amount

    def settle(self, reply: ModelReply | None, sent: bool = True) -> None:
        if not sent or (reply and reply.status != 200):
            usage = Usage()
        elif reply is None or reply.faulty:
            usage = self.most  # The provider may have gone on writing.
        elif reply.usage and reply.usage.prompt_tokens:
            usage = reply.usage
            self.budget.note_output(usage.completion_tokens)
        else:
            output = min(self.most.completion_tokens, len(reply.body))
            usage = replace(self.most, completion_tokens=output)
        self.budget.close(self, usage, cache_writes(reply) if reply else 0)


def trial_cost(history: History, prices: Mapping[str, Price]) -> dict[str, Any]:
    """For a trial's line. The cost is None if any reply lacks a price or a count of tokens."""
    models = {each.number: request_fields(each).get("model") for each in history.of(ModelRequest)}
    served = [reply for reply in history.of(ModelReply) if reply.status == 200]
    costs = [
        price.cost(reply.usage, cache_writes(reply))
        for reply in served
        if reply.usage and (price := prices.get(str(models[reply.number])))
    ]
    return {
        "cost": round(sum(costs), 9) if len(costs) == len(served) else None,
        "uncounted_replies": sum(reply.usage is None for reply in served),
    }


def _amount(usage: Usage, price: Price | None, written: int) -> Amount:
    return Amount(_tokens(usage), price.cost(usage, written) if price else 0)


def _tokens(usage: Usage) -> int:
    return usage.prompt_tokens + usage.completion_tokens


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 < value < 10**12
