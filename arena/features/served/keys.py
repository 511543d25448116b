"""An item whose agent is served by its framework, and spoken to over a protocol."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

PROTOCOLS = ("a2a_0_3", "a2a_1_0", "ag_ui")


@dataclass(frozen=True, slots=True)
class ServedTurn:
    message: str
    context: int = 1
    """Its A2A context or AG-UI thread. The item's `input` goes to number 1."""


@dataclass(frozen=True, slots=True)
class ServedSpec:
    protocol: Literal["a2a_0_3", "a2a_1_0", "ag_ui"]
    method: Literal["send", "stream", "card"] = "send"
    """For A2A. With `card` the client reads the card, and sends nothing."""
    turns: tuple[ServedTurn, ...] = ()
    history: tuple[str, ...] = ()
    """For AG-UI: what the user and the agent said in turn before `input`. Only the client knows."""
    client_tools: tuple[str, ...] = ()
    """For AG-UI: those of the item's tools that the client offers and runs."""

    @property
    def needs(self) -> tuple[str, ...]:
        implied = {
            self.protocol: True,
            "a2a_card": self.method == "card",
            "a2a_context": bool(self.turns) and self.protocol != "ag_ui",
            "ag_ui_client_tools": bool(self.client_tools),
        }
        return tuple(feature for feature, needed in implied.items() if needed)

    def problems(self, tools: Collection[str]) -> Iterator[str]:
        if self.protocol == "ag_ui" and self.method != "send":
            yield "served.method is for A2A, since AG-UI has only one; remove it"
        if self.protocol != "ag_ui" and (self.history or self.client_tools):
            yield 'served.history and served.client_tools need the protocol "ag_ui"'
        if self.method == "card" and self.turns:
            yield 'served.method "card" sends no message; remove served.turns'
        if len(self.history) % 2:
            yield "served.history must end with what the agent said; add that"
        if any(turn.context < 1 or not turn.message.strip() for turn in self.turns):
            yield "each of served.turns needs a message, and a context of at least 1"
        for name in self.client_tools:
            if name not in tools:
                yield f"served.client_tools names {name!r}, which is not a tool of this item"
