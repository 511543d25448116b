import random

from arena.compare.bisection import find_turn
from tests.support import cli


def bisect(toy, accents, good, bad, item="accent"):
    options = ("--good", good, "--bad", bad, "-a", accents, "--item", item)
    return cli("bisect", toy, *options, cwd=toy.parent)


def test_it_names_the_release_and_skips_one_that_will_not_install(toy, accents):
    result = bisect(toy, accents, good="1.5", bad="1.0")
    assert result.status == 0
    assert "1.3  error" in result.stdout
    assert "+  Keep every accent." in result.stdout
    assert result.stdout.endswith("accents/accent went from fail to pass in toy 1.5\n")


def test_it_does_not_blame_a_release_that_follows_a_skipped_one(toy, accents):
    result = bisect(toy, accents, good="1.5", bad="1.7")
    assert result.status == 1
    assert "from pass to fail in toy 1.7, or in one that could not be judged: 1.6" in result.stdout


def test_the_ends_are_checked(toy, accents):
    result = bisect(toy, accents, good="1.0", bad="1.5")
    assert (result.status, "--good 1.0 gives fail, not pass" in result.stdout) == (1, True)
    assert bisect(toy, accents, good="1.5", bad="0.9").status == 3
    assert bisect(toy, accents, good="1.5", bad="1.5").status == 2
    assert "select 2" in bisect(toy, accents, good="1.5", bad="1.0", item="*").stderr


def test_the_search_brackets_the_change_as_tightly_as_it_can():
    chance = random.Random(1)
    for _ in range(500):
        count = chance.randint(2, 40)
        turn, asked = chance.randint(1, count - 1), []
        broken = {n for n in range(1, count - 1) if chance.random() < chance.choice((0, 0.5))}

        def is_new(version, turn=turn, broken=broken, asked=asked):
            asked.append(version)
            return None if int(version) in broken else int(version) >= turn

        found = find_turn([str(n) for n in range(count)], is_new)
        assert int(found.last_old) == max(set(range(turn)) - broken)
        assert int(found.first_new) == min(set(range(turn, count)) - broken)
        assert len(asked) == len(set(asked)) <= count.bit_length() + len(broken) + 1
