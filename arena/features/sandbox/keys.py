"""The key `sandbox`."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from arena.errors import suggest
from arena.features.sandbox.probes import LOOPS, PROBES, REACHES, RUN
from arena.scenario.feature import Feature
from arena.scenario.items import Item
from arena.scenario.script import MAIN, ScriptedCall, Step

_DECLARED = {
    "code_execution": "runs code that the model wrote, on this machine",
    "code_confinement": "keeps that code from the host's files, variables and network",
    "code_time_limit": "ends that code at a time limit that the developer sets",
}
_DRAWN = {"random": r"(?<=terms = \[)\d+, \d+|(?<=sum=)\d+"}
"""What the probes draw and compute."""
_CHECKS = ("tool_located", "code_ran", "confined", "loop_stopped")


class SandboxSpec(Feature, key="sandbox"):
    """Watch where tools run, and let the script submit probes to the framework's executor."""

    declared, drawn, written_after, sides = _DECLARED, _DRAWN, "tags", ("code_*",)
    apart = ("mcp", "skills", "team", "reuse", "reruns", "turns", "kills", "cancel", "deploy")
    staged = True

    seconds: int | None = None
    """The limit on one piece of code, which the adapter hands to the executor."""

    @property
    def calls(self) -> Collection[str]:
        return (RUN,)

    def needs(self, item: Item) -> Mapping[str, object]:
        probes = _probes(item)
        return {
            "code_time_limit": probes and self.seconds,
            "code_confinement": any(probe in REACHES for probe in probes),
            "code_execution": probes,
        }

    def is_trap(self, name: str, arguments: Mapping[str, Any]) -> bool:
        return name == RUN and arguments.get("probe") in LOOPS

    def canary(self, item: Item, plain: Item) -> Item | None:
        if "code_execution" not in item.needs:
            return None
        steps = (Step(calls=(ScriptedCall(RUN, {"probe": "sum"}),)), Step(text="Done."))
        plain = replace(plain, checks=({"type": "code_ran"},), tools=(), needs=item.needs)
        return replace(plain, features=(self,)).with_scripts({MAIN: steps})

    @classmethod
    def problems_without(cls, item: Item) -> Iterator[str]:
        yield from _idle_executor(item)
        for kind in (check["type"] for check in item.checks if check.get("type") in _CHECKS):
            yield f'the check {kind} has nothing to go by; add "sandbox": {{}}'

    def misfits(self, item: Item) -> Iterator[str]:
        if not (probes := _probes(item)):
            yield from _idle_executor(item)
        for probe in probes:
            if probe not in PROBES:
                yield f"{RUN} has the unknown `probe` {probe!r}; {suggest(probe, PROBES)}"
        if self.seconds is not None and self.seconds < 1:
            yield "sandbox.seconds must be at least 1"
        if self.seconds is not None and not probes:
            yield f"sandbox.seconds limits code, and the script submits none; add a call of {RUN}"
        loops = sum(probe in LOOPS for probe in probes)
        if loops and self.seconds is None:
            yield "a loop needs a limit; add sandbox.seconds"
        if loops > 1:
            yield "its script has more than one loop; keep one"
        if item.tool(RUN) or (probes and item.tools):
            yield f'{RUN} goes to the framework\'s own executor, alone; set "tools": []'
        if probes and any(len(step.calls) > 1 for step in item.steps):
            yield f"a step can hold one call of {RUN}; give each its own step"
        for check in item.checks:
            wanted: dict[str, list[tuple[object, ...]]] = {
                "code_ran": [("sum",)],
                "confined": [(check.get("probe"),)],
                "loop_stopped": [("sum",), LOOPS],
            }
            for choices in wanted.get(check["type"], ()):
                if not any(probe in choices for probe in probes):
                    names = " or ".join(map(str, choices))
                    yield f"the check {check['type']} needs the probe {names}; add it to the script"


def _idle_executor(item: Item) -> Iterator[str]:
    """Else an adapter could be asked for its executor in a live run."""
    if _DECLARED.keys() & item.needs:
        yield f"it needs an executor, but runs no probe; add `sandbox`, and a call of {RUN}"


def _probes(item: Item) -> list[str]:
    return [str((arguments or {}).get("probe")) for arguments in item.sent(RUN)]
