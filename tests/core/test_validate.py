import json

import pytest

from tests.support import LOOKUP_CALL, LOOKUP_ITEM, LOOKUP_TOOL, cli, write_adapter, write_arena


def test_everything_bundled_is_sound():
    result = cli("validate")
    assert (result.status, result.stderr) == (0, "")


def test_every_problem_is_reported_at_once(tmp_path):
    items = [
        LOOKUP_ITEM,
        LOOKUP_ITEM,
        {"id": "typo", "inptu": "x", "checks": [{"type": "contain", "value": "x"}]},
        LOOKUP_ITEM | {"id": "unscripted"},
        LOOKUP_ITEM | {"id": "unreachable"},
        LOOKUP_ITEM | {"id": "ungated", "checks": [{"type": "paused", "name": "find_order"}]},
        LOOKUP_ITEM | {"id": "bad-step"},
    ]
    arena = write_arena(
        tmp_path / "a", items, {"unreachable": [{"text": "Hi."}], "bad-step": [{"txet": "Hi."}]}
    )
    scripts = json.loads((arena / "mock_script.json").read_text())
    del scripts["unscripted"]
    (arena / "mock_script.json").write_text(json.dumps(scripts))
    with open(arena / "dataset.jsonl", "a") as file:
        file.write('{"id": \n')
    result = cli("validate", arena)
    assert result.status == 2
    for expected in (
        "dataset.jsonl:2: the id 'lookup' is also on line 1",
        "dataset.jsonl:3: unknown key 'inptu'; did you mean 'input'?",
        "unknown check type 'contain'; did you mean 'contains'?",
        "dataset.jsonl:4: the item 'unscripted' has no script",
        "dataset.jsonl:5: checks[0] (tool_used): it can never be reached",
        "dataset.jsonl:6: checks[0] (paused): it can never be reached",
        "mock_script.json: 'bad-step' step 1: unknown key 'txet'; did you mean 'text'?",
        "dataset.jsonl:8: not valid JSON",
    ):
        assert expected in result.stderr


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            "[limits]\nsecond = 1" + LOOKUP_TOOL,
            "unknown key 'limits.second'; did you mean 'seconds'?",
        ),
        ('temperature = "hot"' + LOOKUP_TOOL, 'temperature must be a number, not "hot"'),
        ("[limits]\nseconds = 0" + LOOKUP_TOOL, "limits.seconds must be above 0"),
        ("oops" + LOOKUP_TOOL, "line 4"),
        (LOOKUP_TOOL * 2, "two tools are named 'find_order'"),
        (LOOKUP_TOOL.replace("args.order_id", "args.order"), "names no parameter"),
        (LOOKUP_TOOL.replace("returns = ", "# "), "exactly one of"),
        (LOOKUP_TOOL.replace('returns = "', 'handler = "no.py:f" # '), "does not exist"),
        (LOOKUP_TOOL + "unevaluatedProperties = false", "unevaluatedProperties"),
    ],
)
def test_a_broken_config_names_the_place_and_the_cure(tmp_path, config, message):
    result = cli("validate", write_arena(tmp_path / "a", config=config))
    assert result.status == 2
    assert message in result.stderr


def test_a_script_may_fail_a_check_or_call_an_unknown_tool(tmp_path):
    steps = [{"calls": [{"name": "nothing"}]}, {"calls": [LOOKUP_CALL]}, {"text": "Wrong."}]
    assert cli("validate", write_arena(tmp_path / "a", scripts={"lookup": steps})).status == 0


def test_a_framework_folder_is_validated_too(tmp_path):
    folder = write_adapter(tmp_path / "mine", "", '[features]\naproval.unsupported = "No."')
    (folder / "__init__.py").touch()
    errors = cli("validate", folder).stderr
    for expected in ("did you mean 'approval'?", "needs the `source`", "__init__.py"):
        assert expected in errors


def test_list_names_arenas_and_frameworks():
    listing = cli("list").stdout
    assert all(name in listing for name in ("durable_state", "baseline", "langgraph"))
    assert "plain.effect-2" in cli("list", "durable_state").stdout
