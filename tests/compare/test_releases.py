"""NAME@VERSION, against the toy index."""

import json
import random

import pytest

from arena.subjects.versions import is_version, rank, same_version
from tests.compare.toys import ADAPTER, MANIFEST
from tests.support import LOOKUP_ITEM, cli, write_adapter, write_arena


def packages(result):
    frameworks = json.loads((result.folder / "run.json").read_text())["frameworks"]
    return {each["version"]: each["packages"] for each in frameworks}


def verdicts(result):
    return {(each["version"], each["item"]): each["verdict"] for each in result.trials}


def test_each_version_gets_the_dependencies_of_its_day(run, toy, accents):
    result = run("-f", f"{toy}@1.2,{toy}@latest", "-a", accents)
    assert packages(result) == {
        "1.2": {"toy": "1.2", "cog": "1"},
        "1.10": {"toy": "1.10", "cog": "2", "turbo": "1", "companion": "1"},
    }
    assert verdicts(result) == {
        ("1.2", "lookup"): "pass",
        ("1.2", "accent"): "fail",
        ("1.10", "lookup"): "pass",
        ("1.10", "accent"): "pass",
    }
    assert "toy 1.2 runs without companion" in result.stderr
    assert "toy@1.2 accents accent" in result.stdout
    shown = cli("diff", f"{result.folder}@1.2", f"{result.folder}@1.10")
    assert shown.status == 1
    for text in ("toy 1.2 -> 1.10", "cog 1 -> 2", "fail -> pass", "+  Keep every accent."):
        assert text in shown.stdout


def test_an_extra_that_cannot_be_installed_is_left_out(run, toy, small_arena):
    result = run("-f", f"{toy}@1.1", "-a", small_arena)
    assert result.only["verdict"] == "pass"
    assert "runs without toy[fast]==1.1" in result.stderr


def test_a_second_run_asks_the_index_nothing(run, toy, small_arena, index):
    run("-f", f"{toy}@1.2", "-a", small_arena)
    index.asked.clear()
    assert run("-f", f"{toy}@1.2", "-a", small_arena).only["verdict"] == "pass"
    assert index.asked == []


def test_the_locked_version_uses_the_committed_lock(run, toy, small_arena):
    (toy / "requirements.txt").write_text("cog==3\ntoy==1.0\n")
    result = run("-f", f"{toy},{toy}@1.0.0", "-a", small_arena)
    assert packages(result) == {"1.0": {"toy": "1.0", "cog": "3"}}
    assert result.only["verdict"] == "pass"


@pytest.mark.parametrize(
    ("version", "cause"),
    [
        ("0.8", "has no attribute 'finish'"),
        ("0.9", "adapter.py cannot run a plain task on toy 0.9"),
        ("1.3", "toy 1.3 could not be installed"),
    ],
)
def test_a_version_that_cannot_be_driven_is_an_error(run, toy, accents, version, cause):
    result = run("-f", f"{toy}@{version}", "-a", accents)
    assert result.status == 3
    assert [each["verdict"] for each in result.trials] == ["error", "error"]
    assert all(cause in each["reason"] for each in result.trials)


def test_each_module_has_its_own_canary(run, index, tmp_path):
    feature = '[features]\nconversation = { how = "A store.", entry = "talk.py" }\n'
    toy = write_adapter(tmp_path / "toy", ADAPTER, MANIFEST + feature)
    (toy / "talk.py").write_text("def run(task):\n    raise ValueError('no such store')\n")
    items = [LOOKUP_ITEM, LOOKUP_ITEM | {"id": "talk", "needs": ["conversation"]}]
    trials = run("-f", f"{toy}@1.2", "-a", write_arena(tmp_path / "two", items)).by_item
    assert (trials["lookup"]["verdict"], trials["talk"]["verdict"]) == ("pass", "error")
    assert "talk.py cannot run" in trials["talk"]["reason"]
    assert "no such store" in trials["talk"]["reason"]


@pytest.mark.parametrize(
    ("version", "near"),
    [("1.2.5", "1.0, 1.1, 1.2, 1.3, 1.4, 1.5"), ("newest", "1.10"), ("", "1.10")],
)
def test_an_unknown_version_is_a_usage_error(run, toy, small_arena, version, near):
    result = run("-f", f"{toy}@{version}", "-a", small_arena)
    assert result.status == 2
    assert near in result.stderr
    assert not result.folder.exists()


def test_a_framework_with_no_package_has_no_versions(run, index):
    result = run("-f", "baseline@1.0")
    assert (result.status, "names no `package`" in result.stderr) == (2, True)


def test_an_index_with_no_dates_is_said_to_have_none(run, toy, small_arena, index):
    result = run(
        "-f", f"{toy}@latest", "-a", small_arena, env={"UV_DEFAULT_INDEX": f"{index.url}/html"}
    )
    assert packages(result)["1.10"]["cog"] == "3"
    assert "the index gives no dates" in result.stderr


def test_a_password_is_sent_and_never_shown(run, toy, small_arena, index):
    def attempt(password):
        url = index.url.replace("//", f"//me:{password}@") + "/private"
        result = run("-f", f"{toy}@1.2", "-a", small_arena, env={"UV_DEFAULT_INDEX": url})
        assert password not in result.stdout + result.stderr
        return result

    right, wrong = attempt("secret"), attempt("mistaken")
    assert right.only["verdict"] == "pass"
    assert "secret" not in (right.folder / "run.json").read_text()
    assert (wrong.status, "401" in wrong.stderr) == (3, True)


def test_a_faulty_index_is_not_taken_for_a_missing_package(run, toy, small_arena, index, tmp_path):
    fresh = {"ARENA_CACHE": str(tmp_path / "cache"), "UV_NO_CACHE": "1"}
    index.refused.add("companion")
    assert run("-f", f"{toy}@1.5", "-a", small_arena, env=fresh).only["verdict"] == "error"
    index.refused.clear()
    assert "companion" in packages(run("-f", f"{toy}@1.5", "-a", small_arena, env=fresh))["1.5"]


def test_versions_sort_as_pep_440_has_it():
    ordered = ["0.9", "1.0.dev1", "1.0a1.dev2", "1.0a1", "1.0b2", "1.0b10", "1.0rc1", "1.0"]
    ordered += ["1.0.post0.dev1", "1.0.post0", "1.0-2", "1.0.1", "1.2", "1.10", "2024.1", "1!0.1"]
    chance = random.Random(0)
    for _ in range(50):
        assert sorted(chance.sample(ordered, len(ordered)), key=rank) == ordered
    assert same_version("v1.2.0-RC.1", "1.2c1")
    for _ in range(5000):
        text = "".join(chance.choices([*"0123.-_!+", "a", "rc", "dev", "post", "/"], k=5))
        if is_version(text):
            assert "/" not in text
            assert rank(text) < rank("9999!0")
