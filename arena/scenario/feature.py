"""The keys that a feature adds to an item, and what the core may ask about them.

A folder below arena/features is a feature. The core imports these modules from it, if they exist:
keys.py (a `Feature`), driver.py (a `Driver`), checks.py (`Check`s) and events.py (`Event`s).
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

from arena.discovery import import_parts

if TYPE_CHECKING:
    from arena.scenario.items import Item, ToolSpec
    from arena.wire.conversation import Request

GATED_TOOLS, OTHER_FEATURES = "gated tools", "other features"
"""For `Feature.apart`, beside the names of keys."""
_KINDS: dict[str, type["Feature"]] = {}


@dataclass_transform(frozen_default=True)
class Feature:
    """A subclass is a frozen dataclass, whose fields are the members of the item's `key`.

    It holds data alone and does no I/O, since a stored trial is judged again from it.
    """

    key: ClassVar[str]
    is_list: ClassVar[bool] = False
    """The key holds a list, which is the one field."""
    written_after: ClassVar[str] = "mock_only"
    """The key that it follows in a stored item. An arena's digest depends on that order."""
    declared: ClassVar[Mapping[str, str]] = {}
    """What a manifest can declare of it under `features`, each with the words after "it"."""
    sides: ClassVar[tuple[str, ...]] = ()
    """Patterns, each for declared names that any module serves together if it serves one."""
    manifest_keys: ClassVar[Mapping[str, Any]] = {}
    """The type of each key that it adds to a manifest."""
    apart: ClassVar[tuple[str, ...]] = ()
    """The item's keys that it does not go with."""
    stands_for: ClassVar[Mapping[str, str]] = {}
    """Keys that an item's own line may not give beside it, each with the words that say why."""
    filled: ClassVar[str] = ""
    """A pattern for the places in an item where it fills `{{random.NAME}}`."""
    drawn: ClassVar[Mapping[str, str]] = {}
    """A pattern for each kind of text that differs from run to run, by the mask that hides it."""
    staged: ClassVar[bool] = False
    """No real model is ever put to it."""
    replaces_script: ClassVar[bool] = False
    """Its driver speaks for the model, and the item's `input` is a template."""
    serves_tools: ClassVar[bool] = False
    """The subject is handed no tools, and finds them through the feature."""
    has_client: ClassVar[bool] = False
    """The subject's caller is a client of ours, so its answers pass through a server."""

    def __init_subclass__(cls, key: str) -> None:
        cls.key = key
        _KINDS[key] = dataclass(frozen=True)(cls)

    @classmethod
    def find(cls, item: "Item") -> Self | None:
        return next((each for each in item.features if isinstance(each, cls)), None)

    @classmethod
    def of(cls, item: "Item") -> Self:
        """For code that only an item with the feature can come to."""
        if (found := cls.find(item)) is None:
            raise LookupError(f"the item has no `{cls.key}`")
        return found

    # For loading.

    def needs(self, item: "Item") -> Mapping[str, object]:
        """Which of the declared names the item needs, the most particular first."""
        return {}

    def problems(self, item: "Item") -> Iterable[str]:
        """What is wrong, in an item whose checks and scripts may be wrong too."""
        return ()

    def misfits(self, item: "Item") -> Iterable[str]:
        """What is wrong against checks and scripts that are sound."""
        return ()

    @classmethod
    def problems_without(cls, item: "Item") -> Iterable[str]:
        """What is wrong with an item that lacks the key."""
        return ()

    @classmethod
    def manifest_problems(cls, manifest: Any) -> Iterable[str]:
        return ()

    # For scripts.

    @property
    def messages(self) -> tuple[str, ...]:
        """What the user says after `input`, beyond the schedule's turns."""
        return ()

    @property
    def scripts(self) -> Collection[str]:
        """The names of the scripts that it follows beside `main`."""
        return ()

    @property
    def calls(self) -> Collection[str]:
        """What a script may call beside the item's tools."""
        return ()

    def offered_as(self, tool: "ToolSpec", request: "Request") -> str | None:
        """The request's name for a tool, where the subject may have given it another."""
        return None

    # For judging.

    @property
    def one_conversation(self) -> bool:
        """Every request should know all that was said before."""
        return True

    def texts(self, item: "Item", seed: str) -> Mapping[str, str]:
        """Each text that it hands the subject, and what to call it."""
        return {}

    def asks_model(self, session: int) -> bool:
        """Whether this start of the task, counted from 1, has anything for a model to answer."""
        return True

    def forbids(self, tool: str) -> bool:
        return False

    def may_refuse(self, tool: str) -> bool:
        """Whether a sound call of it may rightly not run."""
        return False

    def ends_run(self, tool: str) -> bool:
        """Whether the run may end, with no word from the model, once it has run."""
        return False

    def fails_in(self, tool: str) -> bool:
        """Whether calling it meets a fault, at which the subject may stop."""
        return False

    def is_trap(self, name: str, arguments: Mapping[str, Any]) -> bool:
        """Whether the model's call is itself such a fault."""
        return False

    def without_faults(self) -> Self | None:
        return self

    def canary(self, item: "Item", plain: "Item") -> "Item | None":
        """`plain`, changed as little as it takes to enter the adapter as `item` does."""
        return None

    @property
    def variant(self) -> str:
        """Names the part of an adapter that it uses, where there are several to tell apart."""
        return ""


def feature_kinds() -> Mapping[str, type[Feature]]:
    """By key."""
    import_parts("keys")
    return dict(sorted(_KINDS.items()))
