"""The caps on a live run. A request is sent only if the worst that it could cost still fits."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from arena.errors import HarnessError, UsageError
from arena.history.events import ModelReply, ModelRequest
from arena.history.record import History
from arena.model.billing import Billed, asks_for_long_cache, billed
from arena.model.live.proxy import request_fields
from arena.model.prices import Price

PAID_OUTPUT, FREE_OUTPUT = 128_000, 4096
"""Tokens held for a reply when neither the request nor the price table limits it."""
PROMPT_MARGIN = 1000
"""Tokens that a provider may add to a prompt, such as its own instructions on tools."""
_OUTPUT_LIMITS = (
    "maxOutputTokens",
    "maxTokens",
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
)
_REASONING = ("reasoning", "reasoning_effort", "thinking", "thinkingConfig")


@dataclass(frozen=True, slots=True)
class Amount:
    tokens: int = 0
    dollars: float = 0
    """Of the tokens that have a price."""

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.tokens + other.tokens, self.dollars + other.dollars)


@dataclass(frozen=True, slots=True)
class Terms:
    """What the user has agreed to."""

    models: Mapping[str, str]
    remote: frozenset[str]
    """The wires whose server is not on loopback."""
    chosen: frozenset[str]
    """The caps that she gave herself, by their names in `Amount`."""

    def is_paid(self, wire: str) -> bool:
        return wire in self.remote or "dollars" in self.chosen


class Budget:
    def __init__(self, cap: Amount, prices: Mapping[str, Price], terms: Terms) -> None:
        self.cap, self.prices, self.terms = cap, prices, terms
        self.spent = Amount()
        self.on_change: Callable[[], None] = lambda: None
        self._open: list[Reservation] = []
        self._settled = asyncio.Event()
        self._longest_output = self._most_unstated = 0

    @property
    def committed(self) -> Amount:
        """What has been spent, and the worst that the requests in flight can add."""
        return sum((each.worst for each in self._open), self.spent)

    def objection(self, wire: str, model: str) -> str | None:
        """Why nothing may be spent on this model, with the cure."""
        if model in self.prices or not self.terms.is_paid(wire):
            return None
        problem = f"the model {model!r} has no price, so its cost cannot be capped"
        cure = "give its price with --prices FILE (see docs/live.md)"
        if "dollars" in self.terms.chosen:
            return f"{problem}; {cure}, or cap tokens alone: --max-tokens N and no --max-cost"
        if "tokens" not in self.terms.chosen:
            return f"{problem}; {cure}, or choose a cap on tokens with --max-tokens N"
        return None

    async def admit(self, asked: ModelRequest, earlier: list[ModelReply]) -> "Reservation":
        fields = request_fields(asked)
        model = str(fields.get("model") or self.terms.models[asked.wire])
        if objection := self.objection(asked.wire, model):
            raise UsageError(f"a framework's request was not sent: {objection}")
        price, paid = self.prices.get(model), self.terms.is_paid(asked.wire)
        # No token is shorter than a byte.
        prompt = asked.size + PROMPT_MARGIN
        if fields.get("previous_response_id") or "item_reference" in asked.body:
            usages = (reply.usage for reply in earlier if reply.usage)
            prompt += max((u.prompt_tokens + u.completion_tokens for u in usages), default=0)
        plain = Billed(prompt, self._most_output(fields, price, paid))
        writing = replace(plain, written=prompt, written_long=prompt * asks_for_long_cache(asked))
        most = max(plain, writing, key=lambda each: _amount(each, price).dollars)
        worst = _amount(most, price)
        while self._passes(self.committed + worst):
            if not self._open:
                raise HarnessError(self._explain(worst) + _hint(most, price))
            self._settled.clear()
            await self._settled.wait()
        reasons = price is None or price.reasons or any(map(fields.get, _REASONING))
        self._open.append(Reservation(self, asked, price, most, paid and reasons))
        self.on_change()
        return self._open[-1]

    def close(self, reservation: "Reservation", used: Billed) -> None:
        self._open.remove(reservation)
        self.spent += _amount(used, reservation.price)
        self._settled.set()
        self.on_change()

    def note_output(self, tokens: int, stated: int) -> None:
        self._longest_output = max(self._longest_output, tokens)
        self._most_unstated = max(self._most_unstated, tokens - stated)

    def _most_output(self, fields: dict[str, Any], price: Price | None, paid: bool) -> int:
        stated = [fields[name] for name in _OUTPUT_LIMITS if _is_count(fields.get(name))]
        assumed = max(PAID_OUTPUT if paid else FREE_OUTPUT, self._longest_output)
        most = max(stated, default=(price and price.max_output) or assumed)
        # Reasoning that a provider leaves out of the output is outside the limit on it too.
        most += self._most_unstated
        choices = [fields[name] for name in ("n", "candidateCount") if _is_count(fields.get(name))]
        return int(most * max(choices, default=1))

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
    asked: ModelRequest
    price: Price | None
    most: Billed
    may_hide_output: bool

    @property
    def worst(self) -> Amount:
        return _amount(self.most, self.price)

    def settle(self, reply: ModelReply | None, sent: bool = True) -> None:
        stated = billed(self.asked, reply) if reply else None
        if not sent or (reply and reply.status >= 300):
            used = Billed()
        elif reply is None or reply.faulty:  # The provider may have gone on writing.
            used = replace(self.most, output=max(self.most.output, stated.output if stated else 0))
        elif stated and reply.usage:
            used = stated
            self.budget.note_output(used.output, reply.usage.completion_tokens)
        elif self.may_hide_output:
            used = self.most
        else:
            used = replace(self.most, output=min(self.most.output, len(reply.body)))
        self.budget.close(self, used)


def trial_cost(history: History, prices: Mapping[str, Price]) -> dict[str, Any]:
    """For a trial's line. The cost is None if any reply lacks a price or a count of tokens."""
    requests = {each.number: each for each in history.of(ModelRequest)}
    served = [reply for reply in history.of(ModelReply) if reply.status == 200]
    costs, counted, unstated = [], 0, 0
    for reply in served:
        asked = requests[reply.number]
        if reply.usage and (used := billed(asked, reply)):
            counted += 1
            unstated += used.output - reply.usage.completion_tokens
            if price := prices.get(str(request_fields(asked).get("model"))):
                costs.append(price.cost(used))
    return {
        "cost": round(sum(costs), 9) if len(costs) == len(served) else None,
        "uncounted_replies": len(served) - counted,
        **({"unstated_tokens": unstated} if unstated else {}),
    }


def _hint(most: Billed, price: Price | None) -> str:
    assumed = most.output == PAID_OUTPUT and not (price and price.max_output)
    return ", or give the model a max_output with --prices" if assumed else ""


def _amount(used: Billed, price: Price | None) -> Amount:
    return Amount(used.tokens, price.cost(used) if price else 0)


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 < value < 10**12
