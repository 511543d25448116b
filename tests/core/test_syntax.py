"""The usual slips in JSON and TOML each give one error, with the cause."""

import json

import pytest

from tests.support import LOOKUP_ITEM, cli, write_adapter, write_arena

ITEMS = [LOOKUP_ITEM | {"id": name} for name in "abc"]
LINES = "".join(json.dumps(item) + "\n" for item in ITEMS)
PRETTY = "\n".join(json.dumps(item, indent=2) for item in ITEMS)
DATASET, SCRIPT, CONFIG = "dataset.jsonl", "mock_script.json", "arena.toml"
SLIPS = [
    (DATASET, json.dumps(ITEMS, indent=2), 1, "a JSON array"),
    (DATASET, json.dumps(ITEMS), 1, "a JSON array"),
    (DATASET, "[" + ",\n".join(map(json.dumps, ITEMS)) + ",]", 1, "a JSON array"),
    (DATASET, PRETTY, 1, "spread over several lines"),
    (DATASET, PRETTY.replace('"', "'"), 1, "spread over several lines"),
    (DATASET, LINES.replace('"checks": [', '"checks": [\n'), 1, "spread over several lines"),
    (DATASET, '{"id": \n' + LINES, 1, "Expecting value"),
    (DATASET, f"Here it is:\n```jsonl\n{LINES}```\nEnjoy!", 2, "a Markdown fence"),
    (DATASET, LINES.replace("\n", ",\n"), 1, "a trailing comma; delete it, here and on 2 more"),
    (DATASET, LINES.replace("]}\n", "],}\n"), 1, "a trailing comma"),
    (DATASET, LINES.replace('"id"', "“id”"), 1, "column 2: a curly quote"),
    (DATASET, LINES.replace('"b"', '"b”'), 2, "column 10: a curly quote"),
    (DATASET, LINES.replace('"', "'"), 1, "a single quote"),
    (DATASET, f"# One\n{LINES}// Two\n", 1, "a comment"),
    (SCRIPT, "```json\n{}\n```", 1, "a Markdown fence"),
    (SCRIPT, '{"a": [1,\n]}', 1, "column 9: a trailing comma"),
    (SCRIPT, '{\n"a": "b”\n}', 2, "a curly quote"),
    (SCRIPT, '{"a": "Say “hi”, then go" "b": 1}', 1, "Expecting ',' delimiter"),
    (SCRIPT, "{\n/* none */}", 2, "a comment"),
    (SCRIPT, "{'a': 1}", 1, "a single quote"),
    (SCRIPT, '{"a": True}', 1, "write true, false or null"),
    (CONFIG, "Here it is:\n```toml\nformat = 1\n```\n", 2, "a Markdown fence"),
    (CONFIG, "format = 1\ndescription = “A test.”\n", 2, "a curly quote"),
    (CONFIG, 'format = 1\ndescription = "A test.”\n', 2, "a curly quote"),
    (CONFIG, 'oops\nsystem_prompt = """\n```\n"""\n', None, "line 1"),
]


def test_each_slip_gives_one_error(tmp_path):
    arenas = [write_arena(tmp_path / f"slip-{number}", ITEMS) for number in range(len(SLIPS))]
    for arena, (name, text, *_) in zip(arenas, SLIPS, strict=True):
        (arena / name).write_text(text, encoding="utf-8")
    result = cli("validate", *arenas)
    assert result.status == 2
    for arena, (name, _, line, cause) in zip(arenas, SLIPS, strict=True):
        errors = [each for each in result.stderr.split("\n") if f"{arena}/" in each]
        assert len(errors) == 1, errors
        assert f"{name}:{line or ''}" in errors[0] and cause in errors[0], errors


@pytest.mark.parametrize("name", ["expected.json", "framework.toml"])
def test_a_frameworks_files_are_read_the_same_way(tmp_path, name):
    adapter = write_adapter(tmp_path / "mine", "")
    (adapter / name).write_text("```\n```\n")
    assert "a Markdown fence" in cli("validate", adapter).stderr


def test_a_reformatted_run_is_not_told_to_delete_a_line(run, small_arena):
    result = run("-f", "baseline", "-a", small_arena)
    (result.folder / "trials.jsonl").write_text(json.dumps(result.only, indent=1))
    assert "spread over several lines" in cli("diff", result.folder, result.folder).stderr
