"""How `show` and `repro` find a trial from a few words."""

import json
import shutil

import pytest

from tests.support import LOOKUP_ITEM, ROOT, cli, write_arena

WRONG = LOOKUP_ITEM | {"id": "wrong", "checks": [{"type": "contains", "value": "never"}]}


@pytest.fixture(scope="module")
def here(tmp_path_factory):
    """`one` holds one trial. The latest run holds two arenas, under both profiles."""
    folder = tmp_path_factory.mktemp("lookup")
    write_arena(folder / "desk", [LOOKUP_ITEM, WRONG])
    write_arena(folder / "shop", [LOOKUP_ITEM | {"id": "desk"}])
    cli("run", "-f", "baseline", "-a", "./desk", "--item", "lookup", "--out", "one", cwd=folder)
    cli("run", "-f", "baseline", "-a", "./desk,./shop", "--profile", "all", cwd=folder)
    return folder


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        (["one"], "desk/lookup"),
        ([], "desk/wrong"),
        (["lookup", "--full", "./desk"], "desk/lookup"),
        (["latest", "bundled:shop"], "shop/desk"),
        (["desk", "shop/"], "shop/desk"),
        (["baseline", "./desk", "lookup"], "desk/lookup"),
        (["one", "--full", ROOT / "frameworks/baseline", "./desk", "lookup"], "desk/lookup"),
    ],
)
def test_any_words_will_do(here, words, shown):
    result = cli("show", *words, cwd=here)
    assert result.stdout.split("\n")[0].endswith(f"(stock, chat) on {shown}"), result.stderr


def test_it_says_what_else_matches(here):
    shown = cli("show", cwd=here).stdout
    assert "also match: 5. Choose by adding the arena, the item or --profile, as in: base" in shown
    assert "also match: 1. Choose with --profile." in cli("show", "wrong", cwd=here).stdout
    request = cli("show", "--request", 1, cwd=here)
    assert json.loads(request.stdout) and "on desk/wrong" in request.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["one", "lokup"], "names no framework, arena or item of one; did you mean 'lookup'?"),
        (["runs/absent", "baseline", "desk"], "'runs/absent' is no run folder"),
        (["shop", "wrong"], "no one trial has 'shop' and 'wrong'"),
        (["baseline@9"], "no trial with version '9'"),
        (["one", "baseline", "./dsk", "lookup"], "no trial with arena 'dsk'; did you mean 'desk'?"),
    ],
)
def test_a_word_that_fits_nothing_is_refused(here, words, message):
    result = cli("show", *words, cwd=here)
    assert (result.status, message in result.stderr) == (2, True), result.stderr


def test_a_run_with_no_trial_or_no_run_is_refused(here, tmp_path):
    shutil.copytree(here / "one", tmp_path / "empty")
    (tmp_path / "empty/trials.jsonl").write_text("")
    assert "holds no trial" in cli("show", "empty", cwd=tmp_path).stderr
    assert "absent: not a run folder" in cli("show", "absent", cwd=tmp_path).stderr


def test_repro_asks_which_item(here):
    result = cli("repro", "./desk", cwd=here)
    assert (result.status, list(here.glob("*.py"))) == (2, [])
    assert "baseline desk wrong; baseline desk lookup" in result.stderr


def test_repro_takes_the_adapter_from_the_folder_that_was_named(here, tmp_path):
    (mine := tmp_path / "baseline").mkdir()
    (mine / "framework.toml").write_text("format = 1\n")
    (mine / "adapter.ts").write_text("")
    assert "TypeScript adapter" in cli("repro", "one", mine, cwd=here).stderr
