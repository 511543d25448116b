"""The items tagged `smoke`, of every arena on every entry. The CI matrix runs the rest."""

import pytest

from arena.load.arenas import bundled_arenas, load_arena
from arena.subjects.frameworks import bundled_frameworks

NAMES = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in bundled_frameworks()]


@pytest.mark.frameworks
@pytest.mark.parametrize("name", NAMES)
def test_smoke_items_give_the_expected_verdicts(run, name):
    result = run("-f", name, "-a", "all", "--tag", "smoke", "--strict", "-j", 2)
    assert result.status == 0, result.stdout[-3000:]
    assert sum(trial["verdict"] == "pass" for trial in result.trials) >= 6


def test_baseline_under_tuned_passes_everything_that_it_supports(run):
    result = run("-f", "baseline", "-a", "all", "--profile", "tuned", "-j", 8)
    others = [t for t in result.trials if t["verdict"] not in ("pass", "unsupported")]
    assert [(t["arena"], t["item"], t["reason"]) for t in others] == []
    assert {t["arena"] for t in result.trials if t["verdict"] == "pass"} == set(bundled_arenas())


@pytest.mark.parametrize("name", bundled_arenas())
def test_every_arena_has_smoke_items(name):
    assert any("smoke" in item.tags for item in load_arena(bundled_arenas()[name]).items)
