import json
import math
import random
import re
from pathlib import Path

import pytest

from arenas.rag.search import PASSAGES, ranked, score, search, words

SCRIPTS = json.loads(
    (Path(__file__).parents[2] / "arenas/rag/mock_script.json").read_text(encoding="utf-8")
)


def keys(result):
    return re.findall(r"\[ref:(\w+)\]", result)


def test_the_score_is_bm25():
    lengths = [len(words(text)) for text in PASSAGES.values()]
    assert len(lengths) >= 28
    rarity = math.log(1 + (len(lengths) - 0.5) / 1.5)
    relative_length = len(words(PASSAGES["gauge"])) * len(lengths) / sum(lengths)
    expected = rarity * 2.2 / (1 + 1.2 * (0.25 + 0.75 * relative_length))
    assert score("Bronze?", "gauge") == pytest.approx(expected)


def test_a_rare_word_outweighs_common_ones():
    assert ranked("the train and the tandem")[0] == "bicycles"


def test_a_passage_is_found_by_a_sample_of_its_words():
    rng = random.Random(1)
    for name, text in PASSAGES.items():
        assert name in keys(search(" ".join(rng.sample(text.split(), 10)), str))


@pytest.mark.parametrize(("limit", "count"), [(None, 3), (0, 1), (5, 5), (99, 8)])
def test_the_limit_is_kept_within_bounds(limit, count):
    assert len(keys(search("the", str, limit))) == count


def test_keys_are_drawn_and_a_miss_says_so():
    assert keys(search("bronze", str.upper)) == ["GAUGE"]
    assert search("", str.upper) == "Handbook edition EDITION\nNo passage matches."


@pytest.mark.parametrize("item", SCRIPTS)
def test_each_step_waits_for_text_that_only_the_latest_search_brings(item):
    earlier = latest = ""
    *steps, _last_resort = SCRIPTS[item]
    for step in steps:
        if latest:
            assert step["when"]["contains"] in latest
            assert step["when"]["contains"] not in earlier
        earlier += latest
        latest = "".join(search(**c["arguments"], random=str) for c in step.get("calls", ()))


def test_results_stand_where_the_items_say_that_they_do():
    def found(item):
        return keys(search(**SCRIPTS[item][0]["calls"][0]["arguments"], random=str))

    assert found("last-of-many-results")[7] == "whistle"
    assert found("conflict-newer-rule") == ["fog_old", "fog_new"]
    assert {"fare_old", "fare_new"} <= set(found("conflict-newer-fare"))
