"""The scripted person who says yes or no."""

from typing import Any

from arena.history.events import Decided
from arena.history.record import History
from arena.scenario.arguments import same_tool
from arena.scenario.items import Item
from arena.scenario.schedule import Approval
from arena.schema import same_json

_NO_RULE = Approval(approve=False, reason="Not approved.")


class Approver:
    def __init__(self, item: Item, history: History) -> None:
        self._item, self._history = item, history
        self._used: list[int] = []

    def decide(self, pending: dict[str, Any]) -> dict[str, Any]:
        """The decision as a worker is sent it."""
        call_id, name, shown = self._read(pending)
        rule = self._rule(name, shown)
        edited = None if rule.edit is None or not rule.approve else {**shown, **rule.edit}
        self._history.add(Decided(self._history.now(), call_id, name, shown, rule.approve, edited))
        decision = {"id": pending.get("id"), "approve": rule.approve}
        decision |= {"reason": rule.reason} if rule.reason else {}
        return decision if edited is None else decision | {"arguments": edited}

    def leave_undecided(self, pending: dict[str, Any]) -> None:
        self._history.add(Decided(self._history.now(), *self._read(pending), approve=None))

    def _read(self, pending: dict[str, Any]) -> tuple[str, str, dict[str, Any]]:
        spelt, shown = str(pending.get("name")), pending.get("arguments")
        deploy = self._item.schedule.deploy
        names = {tool.name: tool.name for tool in self._item.tools}
        names |= {new: old for old, new in deploy.renames.items()} if deploy else {}
        respelt = (own for name, own in names.items() if same_tool(name, [spelt]))
        name = names.get(spelt) or next(respelt, spelt)
        return str(pending.get("id")), name, shown if isinstance(shown, dict) else {}

    def _rule(self, name: str, shown: dict[str, Any]) -> Approval:
        rules = self._item.schedule.approvals
        fitting = [index for index, rule in enumerate(rules) if _fits(rule, name, shown)]
        if not fitting:
            return _NO_RULE
        index = next((index for index in fitting if index not in self._used), fitting[-1])
        self._used.append(index)
        return rules[index]


def _fits(rule: Approval, name: str, shown: dict[str, Any]) -> bool:
    def holds(arguments: dict[str, Any]) -> bool:
        return all(key in shown and same_json(shown[key], arguments[key]) for key in arguments)

    # Some frameworks ask again about the call as it was edited.
    wanted = rule.arguments or {}
    return rule.tool in (None, name) and (holds(wanted) or holds(wanted | (rule.edit or {})))
