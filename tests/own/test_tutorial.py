"""docs/tutorial.md, followed to the letter; and `arena new`."""

import re
import shlex

import pytest

from tests.support import ROOT, cli, read_trials

BLOCK = re.compile(r"(?:^(Add to )?`([^`\n]+)`\n\n)?^```(\w+)\n(.*?)^```", re.M | re.S)
EXAMPLE = ROOT / "docs/refund_desk"


def test_the_tutorial_works_and_builds_the_example(tmp_path):
    own_lines, outputs = 0, []
    for add, name, language, text in BLOCK.findall((ROOT / "docs/tutorial.md").read_text()):
        if language != "sh":
            with open(tmp_path / name, "a" if add else "w") as file:
                file.write(text)
            own_lines += 0 if add else len(text.splitlines())
            continue
        for command in text.splitlines():
            result = cli(*shlex.split(command.removeprefix("arena ")), cwd=tmp_path)
            assert result.status == 0, command + result.stdout + result.stderr
            outputs.append(result.stdout)
    assert 0 < own_lines < 40
    for name in ("tools.py", "arena.toml", "dataset.jsonl"):
        assert (tmp_path / "refund_desk" / name).read_text() == (EXAMPLE / name).read_text()
    tallies = re.findall(r"(\d+) trials?: (\d+) passed", "".join(outputs))
    assert tallies == [("1", "1"), ("2", "2"), ("7", "7"), ("7", "1")]
    assert [trial["tool_calls"] for trial in read_trials(tmp_path / "runs/desk")] == [1, 3]


def test_the_example_can_fail(run):
    result = run("-a", EXAMPLE, "-f", "baseline")
    failed = {item for item, trial in result.by_item.items() if trial["verdict"] != "pass"}
    assert failed == {"outage", "crash"}
    assert "committed twice" in result.by_item["crash"]["reason"]


def test_a_new_adapter_passes_the_plain_tool_items(tmp_path, run):
    assert cli("new", "--framework", tmp_path / "mine").status == 0
    result = run("-f", tmp_path / "mine", "-a", "tool_use")
    assert result.status == 0, result.stdout
    assert sum(trial["verdict"] == "pass" for trial in result.trials) > 10


@pytest.mark.parametrize("options", [(), ("--framework",)])
@pytest.mark.parametrize("target", [".", "notes.txt", "notes.txt/below"])
def test_new_never_overwrites(tmp_path, options, target):
    (tmp_path / "notes.txt").write_text("mine")
    result = cli("new", *options, tmp_path / target)
    assert result.status == 2
    assert str(tmp_path) in result.stderr
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("notes.txt", "mine")]
