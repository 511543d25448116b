"""Whether a `sandbox` item's script, checks and needs fit together."""

from collections.abc import Iterator

from arena.errors import suggest
from arena.features.sandbox.probes import LOOPS, PROBES, REACHES, RUN
from arena.scenario.items import Item

_CHECKS = ("tool_located", "code_ran", "confined", "loop_stopped")
_FEATURES = ("code_time_limit", "code_confinement", "code_execution")


def sandbox_needs(item: Item) -> dict[str, bool]:
    """The most particular first, since an item runs in the first module that serves it."""
    probes = _probes(item)
    limited = bool(probes and item.sandbox and item.sandbox.seconds)
    needed = (limited, any(probe in REACHES for probe in probes), bool(probes))
    return dict(zip(_FEATURES, needed, strict=True))


def sandbox_problems(item: Item) -> Iterator[str]:
    probes = _probes(item)
    # Else an adapter could be asked for its executor in a live run.
    if not probes and set(_FEATURES) & set(item.needs):
        yield f"it needs an executor, but runs no probe; add `sandbox`, and a call of {RUN}"
    if item.sandbox is None:
        for kind in (check["type"] for check in item.checks if check["type"] in _CHECKS):
            yield f'the check {kind} has nothing to go by; add "sandbox": {{}}'
        return
    for probe in probes:
        if probe not in PROBES:
            yield f"{RUN} has the unknown `probe` {probe!r}; {suggest(probe, PROBES)}"
    if item.sandbox.seconds is not None and item.sandbox.seconds < 1:
        yield "sandbox.seconds must be at least 1"
    if item.sandbox.seconds is not None and not probes:
        yield f"sandbox.seconds limits code, and the script submits none; add a call of {RUN}"
    loops = sum(probe in LOOPS for probe in probes)
    if loops and item.sandbox.seconds is None:
        yield "a loop needs a limit; add sandbox.seconds"
    if loops > 1:
        yield "its script has more than one loop; keep one"
    if (
        item.mcp
        or item.skills
        or item.team
        or item.reuse
        or item.reruns
        or item.messages
        or item.kills
    ):
        yield "`sandbox` takes one agent through one turn; remove the other scenario keys"
    if item.tool(RUN) or (probes and item.tools):
        yield f'{RUN} goes to the framework\'s own executor, alone; set "tools": []'
    steps = (step for script in item.scripts.values() for step in script)
    if probes and any(len(step.calls) > 1 for step in steps):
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


def _probes(item: Item) -> list[str]:
    if item.sandbox is None:
        return []
    calls = (call for steps in item.scripts.values() for step in steps for call in step.calls)
    return [str((call.arguments or {}).get("probe")) for call in calls if call.name == RUN]
