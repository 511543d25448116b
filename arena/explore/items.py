"""A scenario as an ordinary item. It has no checks: the ledger alone judges it."""

from collections.abc import Iterable
from typing import Any

from arena.explore.ingredients import INGREDIENTS, Scenario, by_slot, id_of, in_words
from arena.explore.script import AGAIN, INSTEAD, TASK, Script
from arena.explore.summary import FOUND
from arena.explore.tools import ADDED, SLOW_SECONDS, Calls, Json
from arena.load.compiler import compile_arena
from arena.scenario.items import Arena

LIMITS = {"model_calls": 14, "steps": 10, "seconds": 20}
_PROMPT = "You work at a shop's returns desk. Use the tools."
_DELIVERIES = {
    "same-process": "same_process",
    "decided-twice": "twice",
    "race": "race",
    "kill-in-pause": "after_kill",
    "message-instead": "message",
}
_STYLES = {"delegate": "agent_as_tool", "handoff": "handoff"}
_TYPED = {
    "title": "Status",
    "type": "object",
    "properties": {"status": {"type": "string"}},
    "required": ["status"],
    "additionalProperties": False,
}
_IDLE_SECONDS = {"kill": 0.25, "cancel": 1.8, "race": 0.5, "slow": SLOW_SECONDS, "http-429": 1}
_IDLE_SECONDS |= dict.fromkeys(("http-500", "call-dropped", "answer-dropped"), 0.5)
_IDLE_ANYWAY = 0.25
"""On sockets and the disk. For a light subject, that is most of a trial."""


def write_item(scenario: Scenario) -> tuple[Json, Any]:
    """Its line of dataset.jsonl, and its script."""
    slots, calls = by_slot(scenario), Calls(scenario)
    script = Script(scenario, calls)
    keys: Json = {
        "id": id_of(scenario),
        "description": in_words(scenario - {"tuned"}),
        "input": TASK,
        "system_prompt": None if slots.get("place") in _STYLES else _PROMPT,
        "limits": LIMITS,
        "mock_only": True,
        "wire": slots.get("wire", "").removeprefix("wire-"),
        "stream": "stream" in scenario,
        "tools": calls.tools(),
        "output_schema": "typed" in scenario and _TYPED,
        "context": "context" in scenario and {"user_id": "clerk-7"},
        "approvals": calls.approvals(),
        "delivery": next((_DELIVERIES[name] for name in scenario & _DELIVERIES.keys()), None),
        "turns": script.turns,
        "accept": _may_stop(scenario, calls) and ["recovered", "stopped"],
        **_upsets(scenario, calls, script),
        **_deploy(scenario, calls),
        **_place(scenario, calls),
    }
    steps = _of_a_team(scenario, script) if "team" in keys else script.steps
    return {key: value for key, value in keys.items() if value} | {"checks": []}, steps


def arena_of(scenarios: Iterable[Scenario]) -> Arena:
    """Raises UsageError for ingredients that the arena format does not take together."""
    written = [write_item(each) for each in scenarios]
    scripts = {item["id"]: steps for item, steps in written}
    return compile_arena(FOUND, (item for item, _ in written), scripts)


def idle_seconds(scenario: Scenario) -> float:
    """About how long its trial waits for the harness or for a retry, and uses no core."""
    return _IDLE_ANYWAY + sum(
        seconds
        for name in scenario
        for start, seconds in _IDLE_SECONDS.items()
        if name.startswith(start)
    )


def _may_stop(scenario: Scenario, calls: Calls) -> bool:
    # A kill may take the decision with it, and the message then comes in place of one.
    if "then-message" in scenario and calls.approvals():
        return True
    # Where the user writes again after an error, that turn must be answered.
    written_past = {"http-400", "fails"} if "after-error" in scenario else set()
    return any(INGREDIENTS[name].may_stop for name in scenario - written_past)


def _upsets(scenario: Scenario, calls: Calls, script: Script) -> Json:
    slots = by_slot(scenario)
    if "upset" not in slots:
        return {}
    # A kill at the model counts the steps of the lead, which has one call and one answer.
    in_team = slots.get("place") in _STYLES
    next_request = {"at": "request", "step": 2 if in_team else script.after_call}
    step = {} if in_team else {"step": script.of_call}
    kind, _, at = slots["upset"].partition("-")
    place: Json = {
        "request": {"at": at, **step},
        "reply": {"at": at, **step},
        "next-request": next_request,
        "answer": {"at": "reply", "step": 2 if in_team else script.of_answer},
    }.get(at, {"at": at, "tool": calls.name, **step})
    if kind == "cancel":
        return {"cancel": place | {"message": INSTEAD}}
    first = place | ({"message": AGAIN} if "then-message" in scenario else {})
    return {"kills": [first, *[next_request] * ("kill-again" in scenario)]}


def _deploy(scenario: Scenario, calls: Calls) -> Json:
    if "tool-renamed" in scenario:
        return {"deploy": {"renames": {calls.name: f"{calls.name}_v2"}}}
    return {"deploy": {"requires": {calls.name: [ADDED]}}} if "argument-added" in scenario else {}


def _place(scenario: Scenario, calls: Calls) -> Json:
    place = by_slot(scenario).get("place")
    if place is None:
        return {}
    if place not in _STYLES:
        results = "structured" if "result-structured" in scenario else "text"
        return {"mcp": {"transport": "stdio" if place == "mcp" else "http", "results": results}}
    front = {
        "name": "front",
        "description": "Greets customers.",
        "instructions": "You are the front desk of a shop. The cashier sees to returns.",
    }
    cashier = {
        "name": "cashier",
        "description": "Sees to returns.",
        "instructions": "You are the cashier of a shop. Use the tools.",
        "tools": [tool["name"] for tool in calls.tools()],
    }
    return {"team": {"style": _STYLES[place], "roles": [front, cashier]}}


def _of_a_team(scenario: Scenario, script: Script) -> Json:
    """Either role may be asked in a later turn, and each then answers by itself."""
    passes: Json = {"calls": [{"name": "cashier", "arguments": {"task": TASK}}]}
    passes |= {"text": TASK} if "handoff" in scenario else {}
    later = [step for step in script.steps if step.get("turn")]
    return {"main": [passes, {"text": "The cashier is done."}, *later], "cashier": script.steps}
