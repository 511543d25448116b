"""A feature's part in playing one trial."""

from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, get_args

from arena.discovery import import_parts
from arena.endpoints.nemesis import Nemesis
from arena.endpoints.plugs import Watcher
from arena.endpoints.running_trial import RunningTrial, Supervisor
from arena.history.record import History
from arena.model.mock import ModelService
from arena.model.scripted import Voice
from arena.scenario.feature import Feature
from arena.scenario.items import Item

if TYPE_CHECKING:
    from arena.run.player import Player

F = TypeVar("F", bound=Feature)
Play = Callable[[], Awaitable[None]]
_DRIVERS: dict[type, type["Driver[Any]"]] = {}


class Driver(Watcher, Voice, Generic[F]):
    """A subclass of `Driver[Keys]` is made for each trial of an item that has those keys."""

    def __init_subclass__(cls) -> None:
        (feature,) = get_args(vars(cls)["__orig_bases__"][0])
        _DRIVERS[feature] = cls

    def __init__(self, keys: F, nemesis: Nemesis) -> None:
        self.keys, self.nemesis, self.trial = keys, nemesis, nemesis.trial
        self.item, self.history = self.trial.item, self.trial.history

    def prepare(self, player: "Player") -> None:
        """Add to the task, or to its state folder, which is new and empty."""

    async def play(self, player: "Player", rest: Play) -> None:
        """Wraps or replaces the `rest`, which in the end plays the schedule."""
        await rest()

    def directions(self, url: str) -> Iterable[str]:
        """For a user's own client under `arena serve`. Raises UsageError if none could do."""
        return ()


def open_trial(
    item: Item, folder: Path, history: History, service: ModelService, supervisor: Supervisor
) -> tuple[Nemesis, list[Driver[Any]]]:
    nemesis = Nemesis(RunningTrial(item, folder, history, supervisor))
    if item.features:
        import_parts("driver")
    drivers = [_DRIVERS[type(f)](f, nemesis) for f in item.features if type(f) in _DRIVERS]
    nemesis.watchers, nemesis.model = drivers, service.open(nemesis.trial, drivers)
    return nemesis, drivers
