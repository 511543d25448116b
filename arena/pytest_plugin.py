"""`pytest --arena DIR` makes a test of each item. Only pytest loads this module.

It is inert unless asked, and imports the rest of Arena late, so that no other run pays for that.
"""

import glob
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from arena.api import Arena, TrialResult

_PASSED_ON = {
    "app": ("COMMAND", "run this in place of the recorded command"),
    "agent": ("COMMAND", "the agent, for an arena that is no recording"),
    "framework": ("NAME|DIR", "or the framework"),
    "expected": ("FILE", "known failures, which become xfails"),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("arena")
    group.addoption("--arena", action="append", default=[], metavar="DIR", help="test its items")
    for name, (metavar, text) in _PASSED_ON.items():
        group.addoption(f"--arena-{name}", metavar=metavar, help=text)


@pytest.hookimpl(tryfirst=True)  # So that -k and --deselect see them.
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    for name in dict.fromkeys(session.config.getoption("arena")):
        from arena.api import UsageError, load_arena

        try:
            arena = load_arena(name)
        except UsageError as error:
            raise pytest.UsageError(*(f"--arena: {each}" for each in error.problems)) from None
        folder = ArenaFolder.from_parent(
            session, name=arena.name, nodeid=arena.name, path=arena.folder
        )
        folder.arena = arena
        items += session.genitems(folder)


class ArenaFolder(pytest.Collector):
    arena: "Arena"

    def collect(self) -> Iterator["ArenaItem"]:
        return (ArenaItem.from_parent(self, name=item.id) for item in self.arena.items)

    def trials_of(self, item: str) -> list["TrialResult"]:
        # Under xdist, a worker does not know which of the tests it will be given.
        alone = hasattr(self.config, "workerinput")
        trials = self._play([item]) if alone else self._all_chosen
        return [trial for trial in trials if trial.item == item]

    @cached_property
    def _all_chosen(self) -> list["TrialResult"]:
        return self._play([each.name for each in self.session.items if each.parent is self])

    def _play(self, items: list[str]) -> list["TrialResult"]:
        from arena.api import HarnessError, UsageError, run

        given = {name: self.config.getoption(f"arena_{name}") for name in _PASSED_ON}
        given["frameworks"] = given.pop("framework")
        if not (self.arena.app or given["agent"] or given["frameworks"]):
            pytest.fail("it is no recording; add --arena-agent or --arena-framework", pytrace=False)
        scratch = tempfile.TemporaryDirectory(prefix="arena-")
        self.config.add_cleanup(scratch.cleanup)
        chosen = [glob.escape(item) for item in items]
        try:
            return run(arenas=[self.arena], items=chosen, out=scratch.name, **given).trials
        except (HarnessError, UsageError) as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None


class ArenaItem(pytest.Item):
    def setup(self) -> None:
        """An `error` is no verdict on the subject, so pytest gets it as an error too."""
        assert isinstance(self.parent, ArenaFolder)
        self._trials = self.parent.trials_of(self.name)
        _fail_with([each for each in self._trials if each.verdict == "error"])

    def runtest(self) -> None:
        _fail_with([each for each in self._trials if each.unexpected])
        if known := [each for each in self._trials if each.verdict == "fail"]:
            pytest.xfail(known[0].reason)
        if not any(each.verdict == "pass" for each in self._trials):
            pytest.skip(self._trials[0].reason)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.nodeid


def _fail_with(trials: list["TrialResult"]) -> None:
    from arena.report.text import visible

    if trials:
        told = (f"{visible(each.reason)}\n\n{each.timeline()}" for each in trials)
        pytest.fail("\n\n".join(told), pytrace=False)
