"""The two calls of a scenario, with their tools and the approver's rules."""

import json
from typing import Any

from arena.explore.ingredients import Scenario, by_slot
from arena.explore.values import VALUES

Json = dict[str, Any]
LOOKUP, REFUND, PICKUP = "find_order", "issue_refund", "book_pickup"
CODE = "code"
"""The random value in the call's result, unless that is an odd value."""
SLOW_SECONDS = 0.5
ADDED = "reason"
_ORDER = {"type": "string", "description": "The order number, such as A-17."}
_AMOUNT = {"type": "integer", "description": "Whole euros."}
_NO = {"approve": False, "reason": "The goods were never returned."}


class Calls:
    def __init__(self, scenario: Scenario) -> None:
        self._has, self._slots = scenario, by_slot(scenario)
        self._odd = VALUES.get(self._slots.get("argument", "").removeprefix("argument-"))
        self._kin = "kin" in self._slots
        self.name = REFUND if "tool" in self._slots else LOOKUP
        arguments: Json = {"order_id": "A-17", "amount": 40}
        if self._odd:
            arguments["note"] = self._odd.usual if "edit-to-value" in scenario else self._odd.value
        self.call: Json = {"name": self.name, "arguments": arguments}
        self.other: Json = {"name": PICKUP, "arguments": {"order_id": "B-52"}}
        if self._kin:
            changes = {"order_id": "B-52", "amount": 15} if "same-tool" in scenario else {}
            self.other = {"name": self.name, "arguments": arguments | changes}
        self.gives_code = not self._slots.keys() & {"result"} and "fails" not in scenario

    def tools(self) -> list[Json]:
        return [self._own_tool(), *[self._other_tool()] * self._has_other_tool]

    def approvals(self) -> list[Json]:
        """In the order of the calls, which is all that tells two alike apart."""
        rules = []
        if self._is_gated:
            rules.append(self._rule(self.call) | self._decision())
        if "other-gate" in self._slots or (self._kin and self._is_gated):
            refused = "other-no" in self._has
            rules.append(self._rule(self.other) | (_NO if refused else {"approve": True}))
        return rules[::-1] if self._has & {"ahead", "before", "turn-before"} else rules

    @property
    def _has_other_tool(self) -> bool:
        return "other" in self._slots and not self._kin

    @property
    def _is_gated(self) -> bool:
        return "gate" in self._slots or (self._kin and "other-gate" in self._slots)

    def _rule(self, call: Json) -> Json:
        order = {"arguments": {"order_id": call["arguments"]["order_id"]}}
        return {"tool": call["name"]} | (order if "same-tool" in self._has else {})

    def _decision(self) -> Json:
        if self._has & {"no", "message-instead"}:
            return _NO
        if self._odd and "edit-to-value" in self._has:
            return {"approve": True, "edit": {"note": self._odd.value}}
        return {"approve": True} | ({"edit": {"amount": 25}} if "edit" in self._has else {})

    def _own_tool(self) -> Json:
        members = {"order_id": _ORDER, "amount": _AMOUNT}
        members |= {"note": self._odd.schema} if self._odd else {}
        words = "Pay a refund on an order." if self.name == REFUND else "Look up a payment."
        tool = self._tool(self.name, words, members, self.name == REFUND, self._is_gated)
        if "argument-added" in self._has:
            tool["parameters"]["properties"] |= {ADDED: {"type": "string"}}
        tool |= {"seconds": SLOW_SECONDS} if "slow" in self._has else {}
        tool |= {"route": "schema"} if "bare-schema" in self._has else {}
        return tool | self._outcome()

    def _outcome(self) -> Json:
        if "fails" in self._has:
            return {"raises": "the register is locked"}
        if "result-structured" in self._has:
            return {"returns": '{"order": "{{args.order_id}}", "code": "{{random.code}}"}'}
        if odd := VALUES.get(self._slots.get("result", "").removeprefix("result-")):
            if isinstance(odd.value, str):
                return {"returns": odd.value}
            return {"returns": json.dumps(odd.value), "result": "json"}
        return {"returns": "{{args.amount}} euros on {{args.order_id}}. Code {{random.code}}."}

    def _other_tool(self) -> Json:
        words, gated = "Book a courier to collect an order.", "other-gate" in self._slots
        tool = self._tool(PICKUP, words, {"order_id": _ORDER}, True, gated)
        return tool | {"returns": "Pickup booked. Booking {{random.booking}}."}

    def _tool(self, name: str, words: str, members: Json, effect: bool, gated: bool) -> Json:
        parameters = {"type": "object", "required": list(members), "properties": members}
        flags = {"effect": effect, "idempotent": "keyed" in self._has, "approval": gated}
        head = {"name": name, "description": words, "parameters": parameters}
        return head | {flag: True for flag, is_set in flags.items() if is_set}
