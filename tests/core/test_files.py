"""Files as people really save them."""

import json
import random

import pytest

from arena import records
from arena.errors import UsageError
from arena.load.arenas import load_arena
from arena.scenario.written import read_item, written
from arena.subjects.frameworks import load_framework
from tests.support import LOOKUP_ITEM, ROOT, write_adapter, write_arena

TEXT = "Grüße 你好 \u2028 \x85 😀"
SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16-no-mark": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank-lines": lambda text: ("\n \n" + text.replace("\n", " \t\n\n")).encode(),
    "no-last-newline": lambda text: text.rstrip().encode(),
}


@pytest.fixture
def arena(tmp_path):
    folder = write_arena(tmp_path / "my arena, ünï")
    line = json.dumps(LOOKUP_ITEM | {"input": TEXT}, ensure_ascii=False)
    (folder / "dataset.jsonl").write_text(line + "\n", encoding="utf-8")
    return folder


@pytest.mark.parametrize("way", SAVED_AS)
def test_any_ordinary_way_of_saving_reads_the_same(arena, tmp_path, way):
    adapter = write_adapter(tmp_path / "mine", "", 'homepage = "Grüße"\n')
    clean = load_arena(arena), load_framework(adapter)
    for file in (*arena.iterdir(), adapter / "framework.toml"):
        file.write_bytes(SAVED_AS[way](file.read_text(encoding="utf-8")))
    assert (load_arena(arena), load_framework(adapter)) == clean
    assert clean[0].items[0].input == TEXT


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ('{"id": "é"}'.encode("cp1252"), "dataset.jsonl:1: not UTF-8"),
        ('{"id": "a"}'.encode("utf-16-le")[:-1], "save the file as UTF-8"),
        (b'{"id": "a", "id": "b"}', "'id' stands twice"),
        (b'{"id": "a\0"}', "dataset.jsonl:1: not valid JSON"),
        (b'{"id": NaN}', "NaN is not JSON"),
        (b"[" * 200 + b"]" * 200, "nested more than 100 deep"),
        (b"[" * 200_000, "nested more than 100 deep"),
        (b'[{"id": "a"}]', "a JSON array"),
        (b'"a"', "must be an object"),
        (b"\n\n", "holds no item"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_ambiguous_file_is_refused_with_its_cause(arena, data, cause):
    (arena / "dataset.jsonl").write_bytes(data)
    with pytest.raises(UsageError, match=cause):
        load_arena(arena)


def test_the_locale_and_the_users_variables_change_nothing(run, arena):
    odd = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "TZ": "Asia/Tokyo"}
    odd |= {"OPENAI_BASE_URL": "http://unused.invalid", "http_proxy": "http://unused.invalid"}
    plain_name = arena.rename(arena.with_name("plain"))
    results = [run("-f", "baseline", "-a", plain_name, env=env).only for env in ({}, odd)]
    assert len({(t["verdict"], t["answer"], t["request_bytes"]) for t in results}) == 1
    assert results[0]["verdict"] == "pass"


def test_an_endless_pattern_is_an_error_with_the_cure(run, tmp_path):
    item = {"id": "a", "input": "?", "answer": "a" * 60 + "!"}
    item["checks"] = [{"type": "regex", "pattern": "^(a+)+$"}]
    trial = run("-f", "baseline", "-a", write_arena(tmp_path / "a", [item])).only
    assert trial["verdict"] == "error"
    assert "nests repeats" in trial["reason"]


def mutated(value, chance):
    if chance.random() < 0.03:
        return chance.choice([None, True, -1, 0, 1.5, "", "x", [], [[]], [1], {}, {"name": []}])
    if isinstance(value, dict):
        return {k: mutated(v, chance) for k, v in value.items() if chance.random() > 0.02}
    return [mutated(each, chance) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", ["human_in_the_loop", "durable_state", "multi_agent"])
def test_a_mangled_item_loads_or_is_refused_and_never_crashes(tmp_path, name):
    source, chance, refused = ROOT / "arenas" / name, random.Random(name), 0
    items = [json.loads(line) for line in (source / "dataset.jsonl").read_text().splitlines()]
    scripts = json.loads((source / "mock_script.json").read_text())
    (tmp_path / "arena.toml").write_bytes((source / "arena.toml").read_bytes())
    for _ in range(200):
        item = chance.choice(items)
        script = {item["id"]: mutated(scripts[item["id"]], chance)}
        if chance.random() < 0.3:
            item, script = item | {"answer": "Done."}, {}
        (tmp_path / "dataset.jsonl").write_text(json.dumps(mutated(item, chance)))
        (tmp_path / "mock_script.json").write_text(json.dumps(script))
        try:
            for loaded in load_arena(tmp_path).items:
                assert read_item(json.loads(records.dumps(written(loaded))), "stored") == loaded
        except UsageError:
            refused += 1
    assert 0 < refused < 200
