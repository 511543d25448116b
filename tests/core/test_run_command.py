import csv
import json

import pytest

from arena.api.options import RunOptions
from arena.api.selection import make_plan
from tests.support import LOOKUP_ITEM, agent, cli, write_adapter, write_arena

WRONG = LOOKUP_ITEM | {"id": "wrong", "checks": [{"type": "contains", "value": "never said"}]}


def expect(tmp_path, **fields):
    entry = {"arena": "*", "item": "w*", "reason": "Known.", **fields}
    (tmp_path / "expected.json").write_text(json.dumps({"format": 1, "expectations": [entry]}))
    return "--expected", tmp_path / "expected.json"


def test_a_run_folder_holds_what_the_interface_promises(run, small_arena):
    result = run("-f", "baseline", "-a", small_arena, "--repeats", 2, "--seed", 5, "-j", 1)
    first, second = result.trials
    identity = {"framework": "baseline", "profile": "stock", "wire": "chat", "stream": False}
    identity |= {"arena": "small", "item": "lookup", "repeat": 1}
    assert first.items() >= (identity | {"verdict": "pass", "route": "typed"}).items()
    assert (first["model_calls"], first["tool_calls"]) == (2, 1)
    bodies = [event["body"].encode() for event in result.events(first, "model_request")]
    assert first["request_bytes"] == sum(map(len, bodies))
    assert first["answer"] != second["answer"]
    info = json.loads((result.folder / "run.json").read_text())
    assert (info["format"], info["seed"], info["plan"]["trials"]) == (1, 5, 2)


def test_a_folder_with_a_bundled_name_never_changes_what_all_means(run, tmp_path):
    write_arena(tmp_path / "memory", [LOOKUP_ITEM | {"id": "my-own"}])
    own, bundled, both = (
        run("-f", "baseline", "-a", arenas, "--item", "my-own", cwd=tmp_path)
        for arenas in ("./memory", "all", "all,./memory")
    )
    assert (own.only["arena"], own.only["verdict"]) == ("memory", "pass")
    assert bundled.status == 2 and "no item 'my-own'" in bundled.stderr
    assert both.status == 2 and "two arenas are named 'memory'" in both.stderr


def test_a_name_that_is_both_bundled_and_a_folder_here_is_refused(run, tmp_path):
    write_arena(tmp_path / "tool_use")
    bare = run("-f", "baseline", "-a", "tool_use", cwd=tmp_path)
    assert bare.status == 2 and "./tool_use for the folder, or bundled:tool_use" in bare.stderr
    bundled = run("-f", "baseline", "-a", "bundled:tool_use", "--tag", "smoke", cwd=tmp_path)
    assert bundled.trials and "lookup" not in bundled.by_item


def test_the_seed_decides_the_random_values(run, small_arena):
    answers = [
        run("-f", "baseline", "-a", small_arena, "--seed", n).only["answer"] for n in (1, 1, 2)
    ]
    assert answers[0] == answers[1] != answers[2]


def test_the_scorecard_agrees_in_every_form(run, tmp_path):
    arena = write_arena(tmp_path / "two", [LOOKUP_ITEM, WRONG])
    result = run("-f", "baseline", "--agent", agent(), "-a", arena)
    base, other = json.loads((result.folder / "scorecard.json").read_text())["rows"]
    assert (base["passed"], base["failed"], base["silently_wrong"], base["tokens_ratio"]) == (
        1,
        1,
        1,
        1,
    )
    passed = {t["framework"]: t["request_bytes"] for t in result.trials if t["item"] == "lookup"}
    assert other["request_bytes_ratio"] == round(passed["agent"] / passed["baseline"], 3)
    ours = [trial for trial in result.trials if trial["framework"] == "baseline"]
    dollars = sum(t["prompt_tokens"] * 0.15 + t["completion_tokens"] * 0.6 for t in ours) / 1e6
    assert base["cost_per_1000"] == pytest.approx(dollars / 2 * 1000, abs=1e-4)
    with open(result.folder / "scorecard.csv", newline="") as file:
        assert [row["framework"] for row in csv.DictReader(file)] == ["baseline", "agent"]
    ratio = f"{other['request_bytes_ratio']:.2f}x"
    assert ratio in result.stdout
    assert ratio in (result.folder / "scorecard.md").read_text()


@pytest.mark.parametrize(
    ("fields", "strict", "status"),
    [
        ({}, [], 0),
        ({}, ["--strict"], 0),
        ({"profile": "tuned"}, [], 1),
        ({"stream": True}, [], 1),
        ({"verdict": "unsupported"}, [], 1),
        ({"item": "*"}, [], 0),
        ({"item": "*"}, ["--strict"], 1),
        ({"item": ["lookup", "wrong"], "varies": True}, ["--strict"], 0),
    ],
)
def test_the_exit_status_follows_expectations(run, tmp_path, fields, strict, status):
    arena = write_arena(tmp_path / "two", [LOOKUP_ITEM, WRONG])
    assert run("-f", "baseline", "-a", arena, *expect(tmp_path, **fields), *strict).status == status


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["-f", "basline"], "did you mean 'baseline'?"),
        (["-f", "baseline", "-a", "tool_us"], "did you mean 'tool_use'?"),
        (["-f", "baseline", "--item", "aprove"], "did you mean 'approve'?"),
        (
            ["-f", "baseline", "--wire", "smoke"],
            "choose from bedrock, chat, gemini, messages, responses",
        ),
        (["-f", "baseline", "--tag", "none-such"], "no trial to run"),
        (["--agent", "no-such-program"], "cannot run 'no-such-program'"),
        (["--agent", "echo 'open"], "mend the quotes"),
        (["--repeats", "0"], "above 0"),
        (["--shard", "3/2"], "from 1 to N"),
    ],
)
def test_wrong_usage_runs_nothing(run, arguments, cure):
    result = run(*arguments)
    assert (result.status, result.folder.exists()) == (2, False)
    assert cure in result.stderr


def test_out_never_overwrites(run, small_arena):
    first = run("-f", "baseline", "-a", small_arena)
    before = first.trials
    again = cli("run", "-f", "baseline", "-a", small_arena, "--out", first.folder)
    assert (again.status, first.trials) == (2, before)
    assert "--resume" in again.stderr


def test_an_item_that_fixes_its_wire_is_left_out_of_another(run, tmp_path):
    arena = write_arena(
        tmp_path / "a", [LOOKUP_ITEM, LOOKUP_ITEM | {"id": "fixed", "wire": "messages"}]
    )
    assert run("-f", "baseline", "-a", arena).by_item["fixed"]["wire"] == "messages"
    assert list(run("-f", "baseline", "-a", arena, "--wire", "responses").by_item) == ["lookup"]


def test_what_a_manifest_lacks_is_unsupported(run, tmp_path, small_arena):
    adapter = write_adapter(tmp_path / "bare", "")
    for arguments in (["--wire", "messages"], ["--stream"]):
        result = run("-f", adapter, "-a", small_arena, "--strict", *arguments)
        assert (result.status, result.only["verdict"]) == (4, "unsupported")
    assert (
        "approval" in run("-f", adapter, "-a", "human_in_the_loop", "--item", "deny").only["reason"]
    )


def test_a_conversation_that_the_script_cannot_follow_is_an_error(run, tmp_path):
    calls = [{"name": "find_order", "arguments": {"order_id": "A-17"}}]
    arena = write_arena(tmp_path / "a", scripts={"lookup": [{"calls": calls}]})
    result = run("-f", "baseline", "-a", arena)
    assert (result.status, result.only["verdict"]) == (3, "error")


def test_text_stays_text(run, tmp_path):
    nasty = "=1+1 \x1b[31m <b>|\ud83d"
    item = {"id": f"../{nasty}", "input": nasty, "answer": nasty, "checks": WRONG["checks"]}
    result = run("-f", "baseline", "-a", write_arena(tmp_path / "=cmd|<i>", [item]))
    assert result.only["answer"] == nasty
    assert "\x1b" not in result.stdout + result.stderr
    assert "<i>" not in (result.folder / "scorecard.md").read_text()
    assert "\n'=cmd" in (result.folder / "scorecard.csv").read_text()


def test_a_script_that_reasons_gets_the_name_of_a_reasoning_model(run):
    result = run("-f", "baseline", "-a", "provider_swap", "--item", "reasoning-items-echoed")
    assert json.loads(result.events(result.only, "model_request")[0]["body"])["model"] == "gpt-5.5"


def test_only_a_run_that_names_nothing_leaves_out_the_extended_items():
    def items(**options):
        plan = make_plan(RunOptions(frameworks=["baseline"], **options), print)
        return {trial.item.id for trial in plan.trials()}

    assert {"plain.effect-2", "plain.effect-3"} & items() == {"plain.effect-2"}
    assert "plain.effect-3" in items(arenas=["durable_state"]) & items(tags=["once-without-key"])
