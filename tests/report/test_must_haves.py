import pytest

from arena.load.arenas import bundled_arenas, load_arena
from arena.report.must_haves import MustHave, assess, must_haves


def line(verdict, **fields):
    usual = {"arena": "a", "item": "i", "outcome": "", "reason": "why", "silently_wrong": False}
    return usual | {"verdict": verdict, **fields}


@pytest.mark.parametrize(
    ("fields", "lines", "status"),
    [
        ({}, [line("pass"), line("unsupported")], "met"),
        ({"every": True}, [line("pass"), line("unsupported")], "unsupported"),
        ({}, [line("unsupported", reason="mcp: Not measured: it needs a cloud.")], "not measured"),
        ({}, [line("pass"), line("fail")], "failed"),
        ({}, [line("pass"), line("error")], "not measured"),
        ({}, [line("pass", arena="other")], "not measured"),
        ({}, [line("pass", expected={"varies": True, "reason": "A race."})], "failed"),
        ({"harm": "twice"}, [line("pass", expected={"varies": True, "reason": "A race."})], "met"),
        (
            {"harm": "race"},
            [line("pass", expected={"varies": True, "reason": "A race."})],
            "failed",
        ),
        ({"silent": True}, [line("pass"), line("fail")], "met"),
        ({"harm": "twice"}, [line("pass"), line("fail")], "met"),
        ({"harm": "twice"}, [line("pass"), line("fail", reason="paid twice")], "failed"),
        ({"harm": "twice"}, [line("fail")], "failed"),
    ],
)
def test_a_need_is_met_only_on_evidence(fields, lines, status):
    assert assess(MustHave("n", "A need", ("a/*",), **fields), lines, []).status == status


def test_every_pattern_names_a_bundled_item():
    items = [
        (name, item.id)
        for name, path in bundled_arenas().items()
        for item in load_arena(path).items
    ]
    patterns = [pattern for need in must_haves() for pattern in need.trials]
    assert [p for p in patterns if not any(MustHave("", "", (p,)).covers(*i) for i in items)] == []
