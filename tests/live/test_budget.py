"""Caps, prices and estimates."""

import json

import pytest

from arena.errors import UsageError
from arena.model.billing import Billed
from arena.model.prices import Price, default_models, load_prices
from arena.wire.conversation import Usage
from tests.live.provider import looks_up
from tests.support import agent, cli, wait_until

PRICES = """
format = 1
date = "2030-01-02"
models.house = { input = 10, output = 100, max_output = 1000 }
"""
GREEDY = Usage(prompt_tokens=1000, completion_tokens=1000)
"""2,000 tokens and 11 cents: nearly the worst that a request is allowed for."""


@pytest.fixture
def house(tmp_path):
    (tmp_path / "prices.toml").write_text(PRICES)
    return "--model", "house", "--prices", tmp_path / "prices.toml", "--agent", agent()


def spent(result):
    return json.loads((result.folder / "run.json").read_text())["live"]["spent"]


@pytest.mark.parametrize("cap", [("--max-tokens", "21000"), ("--max-cost", "1.15")])
def test_a_cap_holds_under_parallel_trials_and_the_run_resumes(live, provider, house, cap):
    def greedy(seen):
        wait_until(lambda: len(server.seen) >= 4)  # So several are in flight at once.
        return looks_up(seen, GREEDY)

    server = provider(greedy)
    options = (*house, "--repeats", "12", "-j", "8")
    stopped = live(server, *options, *cap)
    assert (stopped.status, len(server.seen)) == (3, 10)
    assert f"stopped by {' '.join(cap)}" in stopped.stderr and "--resume" in stopped.stderr
    assert spent(stopped) == {"tokens": 20000, "dollars": pytest.approx(1.1)}
    kept = stopped.trials
    assert len(kept) <= 5 and all(trial["verdict"] == "pass" for trial in kept)

    assert live(server, *options, *cap, "--resume").status == 3
    assert len(server.seen) == 10

    finished = live(server, *options, "--max-cost", "9", "--resume")
    assert finished.status == 0
    assert sorted(trial["repeat"] for trial in finished.trials) == list(range(1, 13))
    assert len(server.seen) == 10 + 2 * (12 - len(kept))
    assert spent(finished)["tokens"] == 2000 * len(server.seen)


def test_a_run_is_not_resumed_on_another_server(live, provider):
    live(provider(), "--max-tokens", "1")
    result = live(provider(), "--resume")
    assert result.status == 2
    assert "base urls have changed" in result.stderr


def test_an_unknown_price_is_never_zero(live, provider):
    result = live(provider(), "--model", "mystery")
    assert (result.status, result.only["cost"]) == (0, None)
    (row,) = json.loads((result.folder / "statistics.json").read_text())["rows"]
    assert (row["cost_per_solved"], row["tokens_per_solved"]) == (None, 800)
    assert "at an unknown price" in result.stdout and "$0" not in result.stdout


def test_a_reply_with_no_usage_is_charged_but_not_priced(live, provider):
    server = provider(lambda seen: looks_up(seen, None))
    result = live(server)
    assert (result.only["cost"], result.only["uncounted_replies"]) == (None, 2)
    assert spent(result)["tokens"] > sum(len(seen.body) for seen in server.seen)
    assert "stated no usage" in result.stdout
    (row,) = json.loads((result.folder / "scorecard.json").read_text())["rows"]
    assert row["cost_per_1000"] is None


def test_a_dry_run_prices_the_mock_run_and_sends_nothing(live, provider, run, small_arena, house):
    server = provider()
    result = live(server, *house, "--repeats", "5", "--dry-run")
    mock = run("-a", small_arena, "--agent", agent()).only
    dollars = 5 * (mock["prompt_tokens"] * 10 + mock["completion_tokens"] * 100) / 1e6
    assert (result.status, server.seen, result.folder.exists()) == (0, [], False)
    assert "About 10 requests" in result.stdout
    assert float(result.stdout.split("$")[1][:6]) == pytest.approx(dollars, rel=0.1)


def test_cached_and_written_tokens_are_counted_once():
    usage = Billed(1_000_000, 100_000, cached=600_000, written=200_000)
    price = Price(input=3, output=15, cached_input=0.3, cache_write=3.75)
    assert price.cost(usage) == pytest.approx(0.6 + 0.18 + 0.75 + 1.5)
    assert Price(input=3, output=15).cost(usage) == pytest.approx(3 + 1.5)


def test_own_prices_are_laid_over_the_table(tmp_path):
    mine, other = default_models()["chat"], default_models()["messages"]
    (path := tmp_path / "prices.toml").write_text(PRICES.replace("house", f'"{mine}"'))
    prices = load_prices(path)
    assert (prices[mine].input, prices[mine].date) == (10, "2030-01-02")
    assert prices[other] == load_prices()[other]
    path.write_text(PRICES.replace("= 10,", "= -1,"))
    with pytest.raises(UsageError, match=r"models\.house holds a figure below 0"):
        load_prices(path)


def test_merged_shards_add_up_what_they_spent(live, provider, tmp_path):
    server = provider()
    shards = [live(server, "--repeats", "2", "--shard", f"{n}/2", out=f"part-{n}") for n in (1, 2)]
    merged = cli("merge", *(shard.folder for shard in shards), "--out", tmp_path / "whole")
    assert "Charged to the caps: 1,600 tokens" in merged.stdout
