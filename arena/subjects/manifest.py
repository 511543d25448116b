"""A framework's `framework.toml`, key for key."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from arena import records
from arena.adapter.task import WIRES, Wire
from arena.scenario.profiles import TUNED, added_by
from arena.subjects.service_tables import Service

Profile = Literal["stock", "tuned"]
NOT_MEASURED = "Not measured:"
"""Opens the reason of a feature that exists, but needs what Arena does not run, such as a cloud."""


@dataclass(frozen=True, slots=True)
class FeatureSupport:
    """Either `how` the framework does it, or why it is `unsupported` and the `source` checked."""

    how: str = ""
    unsupported: str = ""
    source: str = ""
    enforcement: Literal["declarative", "hook", "by hand"] | None = None
    """For a `rule_` feature: whether the framework holds the rule, or calls a policy that does."""
    part: str | None = None
    """The module from which adapter.py takes this feature's part of its one agent."""
    entry: str | None = None
    """The module that runs in place of adapter.py, where the feature is another program."""
    also_serves: tuple[str, ...] = ()
    """Features that `entry` serves beside this one, though they have a module of their own."""
    leaves_out: tuple[str, ...] = ()
    """Features that our adapter does not join to this one, though the framework may."""
    apart: dict[str, str] = field(default_factory=dict)
    """Why the framework cannot have it together with another feature, by that one's pattern."""
    requires: tuple[str, ...] = ()
    """What a user would install for it, beyond the framework."""
    requirements: str | None = None
    """A whole lock with those in it, for trials that need its module. Features may share one."""
    build: tuple[str, ...] = ()
    """On Node, a command that is run once in a copy of the adapter, before `entry` is imported."""
    env: dict[str, str] = field(default_factory=dict)
    """Laid over the manifest's `env`, for trials that need its module."""
    profiles: tuple[Profile, ...] = ("stock", "tuned")
    """Where it is limited to some, `unsupported` and `source` explain the others."""
    wires: tuple[Wire, ...] = WIRES

    @property
    def module(self) -> str | None:
        return self.entry or self.part


@dataclass(frozen=True, slots=True)
class Control:
    """Either the framework's `setting` for it, or why there is `none`."""

    setting: str = ""
    none: str = ""


@dataclass(frozen=True, slots=True)
class Setting:
    """Something that the adapter sets to other than its default."""

    name: str
    reason: str
    profile: Profile = "stock"
    """Stock settings hold under `tuned` too."""
    features: tuple[str, ...] = ()
    """It applies only to items that need one of these."""
    id: str = ""
    """Lets `stock+ID` turn a tuned setting on alone. Those that work only together share one."""

    def bears_on(self, needs: Iterable[str]) -> bool:
        return not self.features or not set(self.features).isdisjoint(needs)


@dataclass(frozen=True, slots=True)
class OwnLines:
    """Lines of the adapter, without which these trials fail."""

    what: str
    trials: tuple[str, ...]
    """As ARENA/ITEM, with shell wildcards."""
    profiles: tuple[Profile, ...] = ("stock", "tuned")
    wires: tuple[Wire, ...] = WIRES


@dataclass(frozen=True, slots=True)
class Telemetry:
    """What it sends to its makers when left to itself, as read from its source."""

    default: str
    source: str
    switch: str = ""
    """What turns that off. Each `NAME=value` in it must be in `env`."""

    @property
    def variables(self) -> dict[str, str]:
        return dict(re.findall(r"\b([A-Z][A-Z0-9_]+)=(\w+)", self.switch))


@dataclass(frozen=True, slots=True)
class Manifest:
    format: int
    title: str
    variant_of: str = ""
    """The folder beside this one whose adapter and locks it uses, and whose manifest it amends."""
    package: str | None = None
    """The distribution whose version is reported; none for the standard library."""
    requires: tuple[str, ...] = ()
    """What a user would install. The file `lock_name` is its lock."""
    python: tuple[str, ...] = ()
    """The minor versions that it runs on, such as "3.11"; any if empty."""
    node: str = ""
    """The oldest Node that it runs on. The adapter is then TypeScript, and the packages npm's."""
    homepage: str = ""
    control: bool = False
    """A yardstick, not a framework."""
    legacy: bool = False
    large: bool = False
    """Left out of a run with no options."""
    executes_code: bool = False
    """It runs code that the model wrote."""
    wires: tuple[Wire, ...] = ("chat",)
    default_wire: Wire = "chat"
    """What the framework picks for a user who follows its quick start."""
    responses_only_for: tuple[str, ...] = ()
    """Where the model's name alone decides, how those names begin. Any other goes over Chat."""
    streams: Literal["never", "optional", "always"] = "never"
    always_streams_on: tuple[Wire, ...] = ()
    """Where `streams` is optional, the wires on which it asks for a stream all the same."""
    wires_source: str = ""
    """Why the other wires, or streaming, are missing, and where that was checked."""
    preload: tuple[str, ...] = ()
    """Modules that the framework imports late. Importing them before a fork saves time."""
    wire_preload: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """More of those, for one wire."""
    env: dict[str, str] = field(default_factory=dict)
    """Off-switches for telemetry and update checks."""
    telemetry: Telemetry | None = None
    controls: dict[str, Control] = field(default_factory=dict)
    features: dict[str, FeatureSupport] = field(default_factory=dict)
    settings: tuple[Setting, ...] = ()
    own_lines: tuple[OwnLines, ...] = ()
    services: tuple[Service, ...] = ()
    """Servers that it needs, in the order in which they start."""
    added: dict[str, Any] = field(default_factory=dict, metadata=records.NOT_A_KEY)
    """The keys that features add to a manifest."""

    @property
    def usual_wire(self) -> Wire:
        """For a trial whose run and item name none."""
        return self.default_wire if self.default_wire in self.wires else self.wires[0]

    @property
    def main_module(self) -> str:
        return "adapter.ts" if self.node else "adapter.py"

    @property
    def lock_name(self) -> str:
        return "packages.txt" if self.node else "requirements.txt"

    def switches(self, profile: str = TUNED) -> tuple[str, ...]:
        """The ids of its settings that are on under this profile."""
        ids = dict.fromkeys(each.id for each in self.settings if each.id)
        return tuple(each for each in ids if profile == TUNED or each in added_by(profile))

    def has_profile(self, profile: str) -> bool:
        return set(added_by(profile)) <= set(self.switches(profile))

    def build_of(self, module: str) -> tuple[str, ...]:
        return next((f.build for f in self.features.values() if f.entry == module and f.build), ())

    def lock_of(self, *modules: str) -> str | None:
        """The first feature's lock that one of the modules has; none for the main one."""
        return next(filter(None, (each.requirements for each in self._served_by(modules))), None)

    def env_of(self, *modules: str) -> dict[str, str]:
        """The variables under which the modules run."""
        own = (each.env for each in self._served_by(modules))
        return self.env | {name: value for env in own for name, value in env.items()}

    def _served_by(self, modules: tuple[str, ...]) -> list[FeatureSupport]:
        return [f for module in modules for f in self.features.values() if f.module == module]

    def feature_locks(self) -> dict[str, tuple[str, ...]]:
        """The file name of each feature's lock, with all that it is made from."""
        locks: dict[str, tuple[str, ...]] = {}
        for feature in self.features.values():
            if name := feature.requirements:
                locks[name] = (*locks.get(name, self.requires), *feature.requires)
        return locks


@dataclass(frozen=True, slots=True)
class Expectation:
    """A known verdict other than `pass`. Fields of identity take shell wildcards."""

    arena: str
    item: str | tuple[str, ...]
    reason: str
    verdict: Literal["fail", "unsupported"] = "fail"
    varies: bool = False
    """A race: both this verdict and `pass` are expected."""
    framework: str = "*"
    version: str = "*"
    profile: str = "*"
    wire: str | tuple[str, ...] = "*"
    stream: bool | Literal["*"] = "*"
    repeat: int | Literal["*"] = "*"
    upgrade_from: str = "*"
    """The release given to `--upgrade-from`. Any other pattern fits no run that lacks one."""
    finding: str | tuple[str, ...] = ()
    """The codes that a known failure may have. With any other, it is a surprise."""
    cured_by: str = ""
    """The id of the setting that ends a race. One pass under `stock+ID` could be luck."""

    @property
    def codes(self) -> tuple[str, ...]:
        return (self.finding,) if isinstance(self.finding, str) else self.finding

    @property
    def wires(self) -> tuple[str, ...]:
        return (self.wire,) if isinstance(self.wire, str) else self.wire


@dataclass(frozen=True, slots=True)
class ExpectedFile:
    format: int
    expectations: tuple[Expectation, ...] = ()


@dataclass(frozen=True, slots=True)
class Framework:
    name: str
    folder: Path
    """Of the adapter and its locks."""
    manifest: Manifest
    expectations: tuple[Expectation, ...] = ()
    variant_folder: Path | None = None

    @property
    def lock_path(self) -> Path:
        return self.folder / self.manifest.lock_name

    @property
    def own_folder(self) -> Path:
        """Of the manifest and expected.json, which are all that a variant has."""
        return self.variant_folder or self.folder
