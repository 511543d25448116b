"""`arena import bfcl`, on samples in BFCL's layout that were written for these tests."""

import itertools
import json
import random
import zipfile

import pytest

from arena.judge.checks.allowed import _pair, is_allowed
from arena.load.arenas import load_arena
from tests.support import cli, write_adapter

BAKE = {
    "name": "oven.bake",
    "description": "Bake a loaf.",
    "parameters": {
        "type": "dict",
        "properties": {
            "loaf": {"type": "string"},
            "heat": {"type": "float", "optional": True},
            "steam": {"type": "boolean", "default": "no"},
            "tin": {"type": "tuple", "items": {"type": "integer"}},
            "seeds": {"type": "array", "items": {"type": "string"}, "enum": ["poppy", "flax"]},
            "type": {"type": "dict", "properties": {"flour": {"type": "any"}}},
        },
        "required": ["loaf"],
    },
}
SAMPLES = {
    "simple_python": {
        "rye": [{"loaf": ["Dark rye", "rye"], "heat": ["", 220.0], "type": [{"flour": ["rye"]}]}],
        "broken": [{"loaf": [7]}],
        "stray": [{"loaf": ["rye"], "colour": ["brown"]}],
    },
    "parallel": {"two": [{"loaf": ["rye", "spelt"], "steam": [""]}, {"loaf": ["rye"]}]},
}


def files():
    for name, items in SAMPLES.items():
        question = [[{"role": "user", "content": "Bake."}]]
        asked = [{"id": key, "question": question, "function": [BAKE]} for key in items]
        answers = [
            {"id": key, "ground_truth": [{"oven.bake": call} for call in calls]}
            for key, calls in items.items()
        ]
        for place, rows in (("", asked), ("possible_answer/", answers)):
            yield f"pkg/data/{place}BFCL_v4_{name}.json", "\n".join(map(json.dumps, rows))
    yield "pkg/data/BFCL_v4_live_simple.json", "not read"


@pytest.fixture
def wheel(tmp_path):
    with zipfile.ZipFile(tmp_path / "sample.whl", "w") as archive:
        for name, text in files():
            archive.writestr(name, text)
    return tmp_path / "sample.whl"


@pytest.fixture
def imported(wheel, tmp_path):
    assert cli("import", "bfcl", wheel, "--out", tmp_path / "bfcl").status == 0
    return tmp_path / "bfcl"


def test_types_and_names_are_mapped_and_bad_answers_skipped(imported):
    rye, two = load_arena(imported).items
    assert (rye.id, rye.tags, two.tags) == ("rye", ("simple",), ("parallel",))
    assert rye.tools[0].name == "oven_bake"
    assert rye.tools[0].parameters["properties"] == {
        "loaf": {"type": "string"},
        "heat": {"type": "number"},
        "steam": {"type": "boolean", "description": 'Default: "no".'},
        "tin": {"type": "array", "items": {"type": "integer"}},
        "seeds": {"type": "array", "items": {"type": "string", "enum": ["poppy", "flax"]}},
        "type": {"type": "object", "properties": {"flour": {}}},
    }
    (call,) = rye.scripts["main"][0].calls
    assert call.arguments == {"loaf": "Dark rye", "heat": 220.0, "type": {"flour": "rye"}}
    broken, stray = (imported / "skipped.txt").read_text().splitlines()
    assert broken.startswith("broken: its answer breaks the schema")
    assert stray.startswith("stray: its answer passes 'colour'")


def test_a_folder_gives_the_same_arena(wheel, imported, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path / "unpacked")
    assert cli("import", "bfcl", tmp_path / "unpacked", "--out", tmp_path / "again").status == 0
    assert load_arena(tmp_path / "again").digest == load_arena(imported).digest


@pytest.mark.parametrize(
    ("change", "verdict", "intact"),
    [
        ("pass", "pass", 1),
        ("arguments['loaf'] = arguments['loaf'].upper()", "fail", 0),
        ("arguments['loaf'] = 'wheat'", "fail", 0),
        ("arguments['tin'] = [1]", "fail", 0),
        ("tool.call(arguments)", "fail", 0),
    ],
)
def test_scoring(imported, tmp_path, run, change, verdict, intact):
    cli("new", "--framework", tmp_path / "loop")
    source = (tmp_path / "loop/adapter.py").read_text()
    source = source.replace(
        "        result = tool.call", f"        {change}\n        result = tool.call"
    )
    result = run("-a", imported, "-f", write_adapter(tmp_path / "changed", source))
    assert [(t["verdict"], t["measures"]["intact"]) for t in result.trials] == [
        (verdict, intact)
    ] * 2


@pytest.mark.parametrize(
    ("wanted", "got", "allowed"),
    [
        ({"a": ["May 1, 2030"]}, {"a": "may 1 2030"}, True),
        ({"a": [1]}, {"a": True}, False),
        ({"a": [1]}, {"a": "1"}, False),
        ({"a": [1.0]}, {"a": 1}, True),
        ({"a": [[1, 2]]}, {"a": [2, 1]}, False),
        ({"a": [1]}, {}, False),
        ({"a": ["", 1]}, {}, True),
        ({"a": ["", 1]}, {"a": None}, True),
        ({"a": [""]}, {"a": 5}, True),
        ({"a": [""]}, {"a": 6}, False),
        ({}, {"b": None}, False),
        ({"a": [[{"k": ["x", "y"]}]]}, {"a": [{"k": "y"}]}, True),
        ({"a": [[{"k": ["x", "y"]}]]}, {"a": [{"k": "z"}]}, False),
    ],
)
def test_allowed_values(wanted, got, allowed):
    assert is_allowed(wanted, got, {"properties": {"a": {"default": 5}}}) == allowed


def test_calls_are_paired_whenever_some_order_fits():
    draw = random.Random(1)
    for _ in range(300):
        size = draw.randint(1, 5)
        fits = {pair for pair in itertools.product(range(size), repeat=2) if draw.random() < 0.45}
        possible = any(set(enumerate(o)) <= fits for o in itertools.permutations(range(size)))
        paired = _pair(size, size, lambda *pair, fits=fits: pair in fits)
        assert (len(paired) == size) == possible


@pytest.mark.parametrize("name", ["absent.whl", "text.whl", "empty"])
def test_other_input_is_refused(tmp_path, name):
    (tmp_path / "text.whl").write_text("no archive")
    (tmp_path / "empty").mkdir()
    result = cli("import", "bfcl", tmp_path / name, "--out", tmp_path / "out")
    assert (result.status, "pip download" in result.stderr) == (2, True)
    assert not (tmp_path / "out").exists()
