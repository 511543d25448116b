"""Hands the rules to the adapter."""

from dataclasses import asdict

from arena.features.rules.keys import Rules
from arena.run.driver import Driver
from arena.run.player import Player


class RulesDriver(Driver[Rules]):
    def prepare(self, player: Player) -> None:
        player.task["rules"] = [asdict(rule) for rule in self.keys.rules]
