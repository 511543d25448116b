import json

import pytest

from arena.errors import UsageError
from arena.run.identity import entry_identity
from arena.subjects.entry import locked_entry
from arena.subjects.frameworks import load_framework
from tests.support import cli, write_adapter, write_arena

SOURCE = "def run(task): raise Stopped(f'as <{task.variant}>')"
BASE = """
[features]
approval.how = "A hook"
code_execution = { how = "A tool", entry = "adapter.py" }

[[settings]]
name = "shared"
reason = "Both need it."
"""
OWN = """
features.code_execution.how = "The agent itself"

[[settings]]
name = "own"
reason = "Only this one needs it."
"""


def write_variant(tmp_path, of="plain", more=OWN):
    write_adapter(tmp_path / "plain", SOURCE, BASE)
    folder = tmp_path / "fancy"
    folder.mkdir(exist_ok=True)
    head = f'format = 1\ntitle = "Fancy"\nvariant_of = "{of}"\n'
    (folder / "framework.toml").write_text(head + more)
    return folder


def test_a_variant_states_only_what_differs(tmp_path):
    manifest = load_framework(write_variant(tmp_path)).manifest
    assert manifest.title == "Fancy"
    assert manifest.features["approval"].how == "A hook"
    assert manifest.features["code_execution"].entry is None
    assert [each.name for each in manifest.settings] == ["shared", "own"]


def test_the_adapter_is_told_which_variant_it_is(tmp_path):
    fancy, arena = write_variant(tmp_path), write_arena(tmp_path / "lookup")
    cli("run", "-a", arena, "-f", fancy, "-f", tmp_path / "plain", "--out", tmp_path / "run")
    lines = map(json.loads, (tmp_path / "run/trials.jsonl").read_text().splitlines())
    reasons = {line["framework"]: line["reason"] for line in lines}
    assert "as <fancy>" in reasons["fancy"]
    assert "as <>" in reasons["plain"]


def test_refresh_writes_the_variants_own_expectations(tmp_path):
    fancy, arena = write_variant(tmp_path), write_arena(tmp_path / "lookup")
    cli("refresh", fancy, "--keep-lock", "-a", arena, cwd=tmp_path)
    assert load_framework(fancy).expectations
    assert not (tmp_path / "plain/expected.json").exists()


@pytest.mark.parametrize(
    "file", ["fancy/framework.toml", "plain/framework.toml", "plain/adapter.py"]
)
def test_a_change_in_either_folder_makes_it_another_subject(tmp_path, file):
    fancy = write_variant(tmp_path)
    before = entry_identity(locked_entry(load_framework(fancy)))
    (tmp_path / file).write_text((tmp_path / file).read_text() + "\n# Changed.\n")
    assert entry_identity(locked_entry(load_framework(fancy))) != before


@pytest.mark.parametrize(
    ("of", "more", "words"),
    [
        ("absent", "", "'absent' is no adapter"),
        ("fancy", "", "'fancy' is no adapter"),
        ("plain", 'requires = ["more"]', "runs under the locks of plain"),
    ],
)
def test_a_wrong_variant_is_refused(tmp_path, of, more, words):
    with pytest.raises(UsageError, match=f"fancy/framework.toml: .*{words}"):
        load_framework(write_variant(tmp_path, of, more))
