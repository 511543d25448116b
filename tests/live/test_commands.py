"""Planning a live run, publishing it, and replaying it."""

import json

import pytest

from arena.api.options import RunOptions
from arena.api.providers import Providers
from arena.errors import UsageError
from arena.model.prices import default_models
from tests.live.provider import KEY, looks_up, says
from tests.support import LOOKUP_ITEM, LOOKUP_STEPS, ROOT, agent, cli, write_adapter, write_arena


def items(*names):
    return [LOOKUP_ITEM | {"id": name} for name in names]


def test_items_that_need_the_script_are_left_out_aloud(live, provider, tmp_path):
    killed = LOOKUP_ITEM | {"id": "killed", "kills": [{"at": "reply", "step": 1}]}
    scripts = {"fault": [{"status": 429}, *LOOKUP_STEPS]}
    arena = write_arena(tmp_path / "mixed", [*items("plain", "fault"), killed], scripts)
    result = live(provider(), "-a", arena)
    assert result.only["item"] == "plain"
    assert "Leaving out 2 items" in result.stderr


def test_frameworks_take_turns_and_turns_at_going_first(live, provider, tmp_path):
    arena = write_arena(tmp_path / "two", items("one", "two"))
    result = live(provider(), "-a", arena, "-f", "baseline", "--agent", agent(), "-j", "1")
    order = [trial["framework"] for trial in result.trials]
    assert order == ["agent", "baseline", "baseline", "agent"]
    assert "no detectable difference" in result.stdout


def test_code_runs_live_only_when_allowed(live, provider, tmp_path):
    source = "def run(task):\n    return Answer('ran')\n"
    coder = write_adapter(tmp_path / "coder", source, "executes_code = true\n")
    refused = live(provider(), "-f", coder)
    assert (refused.status, refused.folder.exists()) == (2, False)
    assert "--allow-code-execution" in refused.stderr
    assert live(provider(), "-f", coder, "--allow-code-execution").only["answer"] == "ran"


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        (("--api-key-env", "ABSENT_KEY"), "ABSENT_KEY is not set"),
        (("--api-key-env", KEY), "a variable's name"),
        (("--base-url", "127.0.0.1/v1"), "not an HTTP address"),
        (("--base-url", "http://me:secret@127.0.0.1/v1"), "no password"),
        (("--model", "chat="), "the value is empty"),
        (("--mode", "mock"), "add --mode live"),
    ],
)
def test_bad_options_are_refused_before_anything_runs(live, provider, options, cure):
    server = provider()
    result = live(server, *options)
    assert (result.status, result.folder.exists(), server.seen) == (2, False, [])
    assert cure in result.stderr and KEY not in result.stderr


def choose(wires, keys, base_url=None):
    """Only works out where requests would go. Nothing is sent."""
    keys = {"OPENAI_API_KEY": "", "ANTHROPIC_API_KEY": ""} | keys
    return Providers(RunOptions(mode="live", base_url=base_url)).upstreams(wires, keys, 1)


def test_each_provider_gets_its_own_key_and_no_other():
    with pytest.raises(UsageError, match="OPENAI_API_KEY is not set"):
        choose(["chat"], {"ANTHROPIC_API_KEY": KEY})
    with pytest.raises(UsageError, match=r"ANTHROPIC_API_KEY is not set.*--wire chat"):
        choose(["chat", "messages"], {"OPENAI_API_KEY": KEY})
    with pytest.raises(UsageError, match="not encrypted"):
        choose(["chat"], {"OPENAI_API_KEY": KEY}, ["http://models.invalid/v1"])
    both = choose(["chat", "messages"], {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": "other"})
    assert [(each.url, each.key_variable) for each in both.values()] == [
        ("https://api.openai.com/v1/chat/completions", "OPENAI_API_KEY"),
        ("https://api.anthropic.com/v1/messages", "ANTHROPIC_API_KEY"),
    ]


def test_a_server_of_ones_own_needs_no_key(live, provider):
    server = provider()
    assert live(server, env={"OPENAI_API_KEY": ""}).status == 0
    assert "authorization" not in server.seen[0].headers


def test_a_mock_run_never_gets_into_results(run, small_arena, tmp_path):
    options = ("-f", "baseline", "-a", small_arena)
    direct = cli("run", *options, "--out", "results/mine", cwd=tmp_path)
    published = cli("publish", run(*options).folder, cwd=tmp_path)
    assert (direct.status, published.status) == (2, 2)
    assert "mock run" in direct.stderr and "mock run" in published.stderr
    assert not (tmp_path / "results").exists()


def test_an_unfinished_run_is_not_published(live, provider, tmp_path):
    result = cli("publish", live(provider(), "--max-tokens", "1").folder, cwd=tmp_path)
    assert result.status == 2
    assert "0 of 1 trials" in result.stderr


def test_a_published_run_is_whole_and_names_no_path(live, provider, tmp_path):
    source = "def run(task):\n    raise RuntimeError(__file__)\n"
    broken = write_adapter(tmp_path / "broken", source)
    ran, model = live(provider(), "-f", "baseline", "-f", broken), default_models()["chat"]
    assert cli("publish", ran.folder, "--note", "A <b>note</b>.", cwd=tmp_path).status == 0
    (folder,) = (tmp_path / "results").glob(f"????-??-??-{model}")
    everything = "".join(path.read_text() for path in folder.iterdir())
    assert str(tmp_path) not in everything and str(ROOT) not in everything
    page = (folder / "scorecard.md").read_text()
    for expected in (model, "arena run --mode live", "21% to 100%", r"A \<b\>note"):
        assert expected in page
    assert "find_order" in cli("show", folder, "baseline", "small", "lookup").stdout
    assert cli("publish", ran.folder, cwd=tmp_path).status == 2


def test_a_live_run_replays_in_mock_mode(live, provider, run, tmp_path):
    def solves_one(seen):
        return says(seen, "No idea.") if b"Too hard" in seen.body else looks_up(seen)

    hard = LOOKUP_ITEM | {"id": "hard", "input": "Too hard."}
    arena, replay = write_arena(tmp_path / "paid", [LOOKUP_ITEM, hard]), tmp_path / "replay"
    made = cli(
        "script", live(provider(solves_one), "-a", arena).folder, "-a", arena, "--out", replay
    )
    assert (made.status, made.stderr) == (0, "left out hard: no trial passed\n")
    steps = [LOOKUP_STEPS[0], {"text": "I found {{seen.code}} for you."}]
    assert json.loads((replay / "mock_script.json").read_text()) == {"lookup": steps}
    assert run("-a", replay, "--agent", agent(), "--seed", "5").only["verdict"] == "pass"
    assert run("-a", replay, "--agent", agent("drop")).only["verdict"] == "fail"


def test_a_conversation_replays_turn_by_turn(live, provider, run, tmp_path):
    def recalls(seen):
        return says(seen, "Goodbye.") if b"Thanks" in seen.body else looks_up(seen)

    checks = [LOOKUP_ITEM["checks"][0], {"type": "contains", "value": "Goodbye"}]
    item = LOOKUP_ITEM | {"turns": [{"message": "Thanks."}], "checks": checks}
    arena, replay = write_arena(tmp_path / "talk", [item]), tmp_path / "replay"
    paid = live(provider(recalls), "-a", arena, "--agent", agent())
    assert cli("script", paid.folder, "-a", arena, "--out", replay).status == 0
    steps = json.loads((replay / "mock_script.json").read_text())["lookup"]
    assert [step["turn"] for step in steps] == [0, 0, 1]
    assert run("-a", replay, "-f", "baseline").only["verdict"] == "pass"
