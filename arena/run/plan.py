"""Which trials a run holds, and what each framework lacks for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from arena.run.joining import conflict, modules_for
from arena.scenario.items import EXTENDED, Arena, Item
from arena.scenario.needs import FEATURES
from arena.scenario.profiles import STOCK, TUNED, added_by, base_of
from arena.subjects.entry import Entry
from arena.subjects.manifest import NOT_MEASURED, FeatureSupport
from arena.subjects.subject import Origin, WorkerKind

IDENTITY = ("framework", "version", "profile", "wire", "stream", "arena", "item", "repeat")
_UNSURVEYED = ("gemini", "bedrock")
"""A manifest's `wires_source` does not say whether its framework lacks these."""


@dataclass(frozen=True)
class Trial:
    entry: Entry
    arena: Arena
    item: Item
    profile: str
    wire: str
    stream: bool
    repeat: int
    origin: Origin = "usual"

    @property
    def key(self) -> tuple[Any, ...]:
        """In the order of IDENTITY."""
        who = (self.entry.name, self.entry.version, self.profile, self.wire, self.stream)
        return (*who, self.arena.name, self.item.id, self.repeat)

    def has(self, name: str) -> bool:
        return self._lack(name) is None

    def unsupported(self) -> str | None:
        """What the manifest says that the framework, or else its adapter, lacks for this trial."""
        manifest = self.entry.manifest
        source = f" ({manifest.wires_source})" if manifest.wires_source else ""
        for wire in (self.wire, self.item.schedule.resume_wire):
            if wire in _UNSURVEYED and wire not in manifest.wires and not self.entry.is_program:
                return f"our adapter does not speak the {wire} wire, though the framework may"
            if wire and wire not in manifest.wires:
                return f"it does not speak the {wire} wire{source}"
        if manifest.streams == ("never" if self.stream else "always"):
            return f"it {manifest.streams} streams{source}"
        if self.item.stream is False and self.wire in manifest.always_streams_on:
            return f"it always streams on the {self.wire} wire"
        lack = next(filter(None, map(self._lack, self._required)), None)
        return lack or conflict(manifest, self.needs)

    @property
    def unmeasured(self) -> bool:
        """What it lacks here exists, but needs what Arena does not run."""
        features = self.entry.manifest.features
        lacking = (
            features.get(name, FeatureSupport()) for name in self.item.needs if not self.has(name)
        )
        return any(feature.unsupported.startswith(NOT_MEASURED) for feature in lacking)

    @property
    def restarted(self) -> bool:
        """It stores nothing, so after a kill the job starts again, as it would if it claimed to."""
        lacks = bool(self.item.schedule.kills) and not self.has("durability")
        return lacks and not (self.unmeasured or self.entry.is_program)

    @property
    def _required(self) -> tuple[str, ...]:
        return tuple(n for n in self.item.needs if n != "durability" or not self.restarted)

    @cached_property
    def needs(self) -> tuple[str, ...]:
        """The item's needs, and the best that the adapter can add for any gated tool on offer."""
        needs = self._required
        if any(tool.approval for tool in self.item.tools):
            durable = ("durable_approval",) if self.item.schedule.delivery == "any" else ()
            for name in ("approval", *durable):
                more = tuple(dict.fromkeys((*needs, name)))
                if not self.has(name) or conflict(self.entry.manifest, more):
                    break
                needs = more
        return needs

    @cached_property
    def modules(self) -> tuple[str, ...]:
        """The one that runs, and then the parts that it takes."""
        return modules_for(self.entry.manifest, self.needs)

    @property
    def kind(self) -> WorkerKind:
        return WorkerKind(self.modules, self.profile, self.wire, self.origin)

    def nearest_profile(self, needs: Sequence[str]) -> str:
        """Stock with a setting added is like tuned, as far as that setting reaches."""
        if not (added := added_by(self.profile)):
            return self.profile
        settings = (each for each in self.entry.manifest.settings if each.id in added)
        return TUNED if any(set(each.features) & set(needs) for each in settings) else STOCK

    def _lack(self, name: str) -> str | None:
        feature = self.entry.manifest.features.get(name)
        if feature is None:
            return f"{name}: its manifest does not say that it {FEATURES[name]}"
        profiles = {base_of(self.profile), self.nearest_profile([name])}
        if feature.how and profiles & {*feature.profiles} and self.wire in feature.wires:
            return None
        reason = feature.unsupported or f"not under {self.profile} on the {self.wire} wire"
        return f"{name}: {reason}" + (f" ({feature.source})" if feature.source else "")


@dataclass(frozen=True, slots=True)
class Precedent:
    """How an earlier run was made."""

    wires: dict[tuple[str, str, str], list[str]]
    """By framework, arena and item."""
    models: dict[str, str]
    reasoning_models: dict[str, str]


@dataclass(frozen=True, slots=True)
class Plan:
    entries: tuple[Entry, ...]
    arenas: tuple[Arena, ...]
    items: tuple[str, ...] = ()
    """Shell patterns; all items if empty."""
    tags: tuple[str, ...] = ()
    profiles: tuple[str, ...] = ("stock",)
    wires: tuple[str, ...] = ()
    stream: bool = False
    repeats: int = 1
    seed: int = 0
    live: bool = False
    shard: tuple[int, int] = (1, 1)
    like: Precedent | None = None
    """Limits the plan to that run's items, and replaces the default wires and models."""
    core_only: bool = False
    """Leaves out the items tagged EXTENDED."""

    def selects(self, item: Item) -> bool:
        named = any(item.id == each or fnmatchcase(item.id, each) for each in self.items)
        tagged = any(tag in item.tags for tag in self.tags)
        if (self.live and item.mock_only) or (self.core_only and EXTENDED in item.tags):
            return False
        return (named or not self.items) and (tagged or not self.tags)

    def trials(self) -> Iterator[Trial]:
        """Lazily, so that memory does not grow with the plan."""
        index, shards = self.shard
        for number, trial in enumerate(self._all_trials()):
            if number % shards == index - 1:
                yield trial

    def _all_trials(self) -> Iterator[Trial]:
        chosen = [(a, item) for a in self.arenas for item in a.items if self.selects(item)]
        # One entry at a time keeps few processes alive. A live model drifts and caches, so there
        # the entries take turns, and take turns at going first.
        groups = [self.entries] if self.live else [(entry,) for entry in self.entries]
        for group in groups:
            for profile in self.profiles:
                able = [entry for entry in group if entry.manifest.has_profile(profile)]
                for repeat in range(1, self.repeats + 1):
                    for number, (arena, item) in enumerate(chosen if able else ()):
                        first = (number + repeat) % len(able)
                        for entry in able[first:] + able[:first]:
                            for wire, stream in self._ways(entry, arena, item):
                                yield Trial(entry, arena, item, profile, wire, stream, repeat)

    def _ways(self, entry: Entry, arena: Arena, item: Item) -> list[tuple[str, bool]]:
        """A recording is put to its application alone, and an application to nothing else."""
        manifest = entry.manifest
        if (self.stream and item.stream is False) or bool(item.replay) != bool(entry.applications):
            return []
        always = manifest.streams == "always"
        stream = (self.stream or always) if item.stream is None else item.stream
        # A live run compares frameworks on one model, and most servers of one speak Chat alone.
        usual = "chat" if self.live and "chat" in manifest.wires else manifest.usual_wire
        wires: Sequence[str] = self.wires or (item.wire or usual,)
        if self.like:
            earlier = self.like.wires.get((entry.name, arena.name, item.id), ())
            wires = [wire for wire in earlier if wire in self.wires or not self.wires]
        return [(wire, stream) for wire in wires if item.wire in (None, wire)]
