"""Hands the bounds to the adapter."""

from dataclasses import asdict

from arena.features.compaction.keys import CompactionSpec
from arena.run.driver import Driver
from arena.run.player import Player


class CompactionDriver(Driver[CompactionSpec]):
    def prepare(self, player: Player) -> None:
        player.task["compaction"] = asdict(self.keys)
