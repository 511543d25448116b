"""An item whose agent is served by its framework, and spoken to over a protocol."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from arena.scenario.feature import GATED_TOOLS, OTHER_FEATURES, Feature
from arena.scenario.items import Item
from arena.scenario.placeholders import fill_random

_DECLARED = {
    "a2a_0_3": "serves an agent over A2A 0.3",
    "a2a_1_0": "serves an agent over A2A 1.0",
    "a2a_card": "writes the agent's A2A card",
    "a2a_context": "keeps the conversation of each A2A context",
    "ag_ui": "serves an agent over AG-UI",
    "ag_ui_client_tools": "lets the model call the tools of an AG-UI client",
    "chat_connectors": "serves an agent on chat services such as Slack",
}
_A2A, _AG_UI = ("a2a_0_3", "a2a_1_0"), ("ag_ui",)
_PROTOCOLS_OF = {
    "card_valid": _A2A,
    "send_waits": _A2A,
    "call_streamed": _AG_UI,
    **dict.fromkeys(("reply_holds", "in_order", "contexts_kept", "failure_told"), _A2A + _AG_UI),
}
"""For each check."""


@dataclass(frozen=True, slots=True)
class ServedTurn:
    message: str
    context: int = 1
    """Its A2A context or AG-UI thread. The item's `input` goes to number 1."""


class ServedSpec(Feature, key="served"):
    """The framework serves the agent, and the harness is its client."""

    declared, written_after, sides = _DECLARED, "context", ("a2a_*", "ag_ui*")
    apart = (
        *("turns", "kills", "reuse", "reruns", "context", "output_schema"),
        *("cancel", "deploy"),
        *(GATED_TOOLS, OTHER_FEATURES),
    )
    filled, has_client = r"served\.history.*", True

    protocol: Literal["a2a_0_3", "a2a_1_0", "ag_ui"]
    method: Literal["send", "stream", "card"] = "send"
    """For A2A. With `card` the client reads the card, and sends nothing."""
    turns: tuple[ServedTurn, ...] = ()
    history: tuple[str, ...] = ()
    """For AG-UI: what the user and the agent said in turn before `input`. Only the client knows."""
    client_tools: tuple[str, ...] = ()
    """For AG-UI: those of the item's tools that the client offers and runs."""

    @property
    def messages(self) -> tuple[str, ...]:
        return tuple(turn.message for turn in self.turns)

    @property
    def one_conversation(self) -> bool:
        return all(turn.context == 1 for turn in self.turns)

    def asks_model(self, session: int) -> bool:
        return self.method != "card"

    def texts(self, item: Item, seed: str) -> Mapping[str, str]:
        return dict.fromkeys(fill_random(self.history, seed), "the client's history")

    def canary(self, item: Item, plain: Item) -> Item:
        plain = replace(plain, needs=(self.protocol,))
        if self.protocol == "ag_ui":
            return replace(plain, features=(ServedSpec(self.protocol),))
        # Locked versions fail even a plain A2A message, and that is a verdict, not an obstacle.
        return replace(plain, features=(ServedSpec(self.protocol, "card"),), checks=())

    def needs(self, item: Item) -> Mapping[str, object]:
        return {
            self.protocol: True,
            "a2a_card": self.method == "card",
            "a2a_context": bool(self.turns) and self.protocol != "ag_ui",
            "ag_ui_client_tools": bool(self.client_tools),
        }

    @classmethod
    def problems_without(cls, item: Item) -> Iterator[str]:
        yield from _unserved_checks(item, None)
        if needed := [name for name in _A2A + _AG_UI if name in item.needs]:
            yield f'it needs {needed[0]}, but is not served; add "served": {{"protocol": ...}}'

    def problems(self, item: Item) -> Iterator[str]:
        yield from _unserved_checks(item, self)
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
            if not item.tool(name):
                yield f"served.client_tools names {name!r}, which is not a tool of this item"


def _unserved_checks(item: Item, served: ServedSpec | None) -> Iterator[str]:
    for kind in filter(_PROTOCOLS_OF.get, (str(check.get("type")) for check in item.checks)):
        if served is None or served.protocol not in _PROTOCOLS_OF[kind]:
            protocols = " or ".join(_PROTOCOLS_OF[kind])
            yield f"the check {kind} needs `served` with the protocol {protocols}"
        elif kind != "card_valid" and served.method == "card":
            yield f'the check {kind} needs a message, and served.method "card" sends none'
        elif kind == "send_waits" and served.method == "stream":
            yield 'the check send_waits needs the served.method "send"'
