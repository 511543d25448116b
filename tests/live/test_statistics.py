import pytest

from arena.report.statistics import holm, pass_hat, sign_test, standings, wilson


def table(results, repeats=1):
    """From each framework's verdicts: a word for each item, and a letter for each repeat."""
    verdicts = {"p": "pass", "f": "fail", "e": "error", "u": "unsupported"}
    common = {"version": "1", "profile": "stock", "wire": "chat", "arena": "a", "cost": 0.5}
    common |= {"prompt_tokens": 90, "completion_tokens": 10}
    lines = [
        common | {"framework": name, "item": str(item), "verdict": verdicts[letter]}
        for name, words in results.items()
        for item, word in enumerate(words.split())
        for letter in word
    ]
    frameworks = [{"name": name, "version": "1"} for name in results]
    info = {"plan": {"wires": [], "repeats": repeats}, "frameworks": frameworks}
    return {row.framework: row for row in standings(info, lines)}


@pytest.mark.parametrize(
    ("passed", "size", "interval"),
    [(5, 10, (0.2366, 0.7634)), (0, 10, (0, 0.2775)), (6, 6, (0.6097, 1))],
)
def test_wilson(passed, size, interval):
    assert wilson(passed / size, size) == pytest.approx(interval, abs=1e-4)


def test_the_exact_figures():
    assert pass_hat([True, True, True, False], 2) == 3 / 6
    assert [sign_test(0, 0), sign_test(6, 0), sign_test(1, 9)] == [1, 2 / 64, 22 / 1024]
    assert sign_test(3000, 3000) == 1
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_errors_are_left_out_and_failures_are_paid_for():
    row = table({"baseline": "pp pf pe uu"}, repeats=2)["baseline"]
    assert (row.items, row.passed, row.failed, row.errors, row.unsupported) == (3, 4, 1, 1, 2)
    assert (row.pass_rate, row.pass_hat_k) == (pytest.approx(2.5 / 3), 0.5)
    assert (row.cost_per_solved, row.tokens_per_solved) == (2.5 / 4, 500 / 4)


def test_repeating_the_same_items_does_not_narrow_the_interval():
    once, often = table({"x": "p f"}), table({"x": "ppppp fffff"}, repeats=5)
    assert once["x"].interval == often["x"].interval


def test_a_difference_is_claimed_only_where_the_items_show_one():
    rows = table(
        {
            "baseline": "p " * 10 + "f " * 10,
            "same": "p " * 10 + "f " * 10,
            "near": "p " * 13 + "f " * 7,
            "good": "p " * 20,
            "bad": "f " * 20,
            "broken": "e " * 20,
        }
    )
    assert {name: row.comparison and row.comparison.finding for name, row in rows.items()} == {
        "baseline": None,
        "same": "no detectable difference",
        "near": "no detectable difference",
        "good": "better",
        "bad": "worse",
        "broken": None,
    }
