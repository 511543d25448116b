"""Which scenarios a subject can play, and as what trial."""

import contextlib
from functools import lru_cache

from arena.errors import UsageError
from arena.explore.ingredients import Scenario, by_slot, unmet
from arena.explore.items import arena_of
from arena.run.plan import Plan, Trial
from arena.scenario.items import Arena
from arena.subjects.entry import Entry


class Repertoire:
    def __init__(self, entry: Entry, plan: Plan) -> None:
        """The plan says which profiles and wires may be drawn, and whether all must stream."""
        self.entry, self._plan = entry, plan
        manifest = entry.manifest
        self._usual = {f"wire-{manifest.usual_wire}", *["stream"] * (manifest.streams == "always")}
        wires = [wire for wire in plan.wires if wire in manifest.wires]
        self.fixed = [
            *[[f"wire-{wire}" for wire in wires or plan.wires]] * bool(plan.wires),
            *[["stream"]] * plan.stream,
            *[["tuned"]] * ("stock" not in plan.profiles),
        ]
        """Every scenario holds one name of each list."""
        if reason := self._obstacle(frozenset(names[0] for names in self.fixed)):
            raise UsageError(
                f"{entry.name} can play no scenario: {reason}; loosen --wire or --stream"
            )

    def playable(self, scenario: Scenario) -> Scenario | None:
        """Without the settings that it has anyway, unless an ingredient needs them by name."""
        for name in scenario & self._usual:
            scenario = scenario if any(unmet(scenario - {name})) else scenario - {name}
        return None if self._obstacle(scenario) else scenario

    def trial(self, scenario: Scenario) -> Trial:
        arena = _compiled(scenario - {"tuned"})
        assert arena
        item, manifest = arena.items[0], self.entry.manifest
        profile = "tuned" if "tuned" in scenario else "stock"
        stream = bool(item.stream) or manifest.streams == "always"
        return Trial(self.entry, arena, item, profile, item.wire or manifest.usual_wire, stream, 1)

    def as_played(self, scenario: Scenario) -> Scenario:
        """With the settings that the subject has anyway, for another subject to play."""
        return scenario | (self._usual & {"stream"} if "wire" in by_slot(scenario) else self._usual)

    def _obstacle(self, scenario: Scenario) -> str | None:
        if _compiled(scenario - {"tuned"}) is None:
            return "its ingredients do not go together"
        trial, plan = self.trial(scenario), self._plan
        profiles = plan.profiles[:1] if self.entry.is_program else plan.profiles
        allowed = trial.profile in profiles and trial.wire in (plan.wires or [trial.wire])
        if not allowed or (plan.stream and not trial.stream):
            return "the options leave it out"
        # With no store, every kill shows the same thing: the job is started again.
        return "it stores nothing during a run" if trial.restarted else trial.unsupported()


@lru_cache(maxsize=256)
def _compiled(scenario: Scenario) -> Arena | None:
    with contextlib.suppress(UsageError):
        return arena_of([scenario])
    return None
