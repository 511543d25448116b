"""The memory arena against a right memory and broken ones."""

import json

import pytest

from arena.features.memory.templates import Fact, MemoryStep, filled, slots_of
from arenas.memory.generate import ask, case, kept, tell
from tests.support import agent, cli, write_adapter, write_arena

KINDS = ("", "_facts", "_update", "_forget", "_erase", "_source", "_expiry")
FEATURES = "[features]\n" + "".join(f'memory{kind}.how = "By hand."\n' for kind in KINDS)
STEPS = """
[[memory_steps]]
to = "add"
tool = "set_note"
arguments = { subject = "{{subject}}", text = "{{fact}}" }
[[memory_steps]]
to = "remove"
tool = "set_note"
arguments = { subject = "{{subject}}", text = "" }
"""
SOURCE = """
import json, os
from dataclasses import replace
from arena.adapter.transport import post
from frameworks.baseline import adapter
from frameworks.shared import loop_memory

def run(task):
    chat, memory = lambda noted: adapter.run(replace(noted, memory=None)), task.memory
    {}
    return loop_memory.with_memory(replace(task, memory=memory), chat)
"""
REPLAY = """log = task.state_dir / "log"
    before = log.read_text() if log.exists() else ""
    answer = loop_memory.with_memory(replace(task, system_prompt=task.system_prompt + before), chat)
    log.write_text(before + task.input + answer.value)
    return answer"""
IN_PROCESS = """task = replace(task, state_dir=task.state_dir / str(os.getpid()))
    task.state_dir.mkdir()"""
WRITE = "call = loop_memory.Writer.call; loop_memory.Writer.call = lambda self, given, *_, **__: "
NO_EDITS = (
    WRITE + "'Saved.' if given['subject'] in loop_memory._read(self.file) else call(self, given)"
)
OVERWRITES = "'changed' in task.input and (task.state_dir / 'ana.json').unlink()"
SIDE_REQUEST = """base = task.model.base_url
    ask = [{"role": "user", "content": "Sum this up: " + task.input}]
    post(base + "/chat/completions", {"model": task.model.name, "messages": ask})
    post(memory.embedding_url + "/embeddings", {"model": "m", "input": ["a", "b"]})"""


@pytest.fixture
def trial_of(run, tmp_path):
    def trial_of(flaw, item, steps=STEPS):
        adapter = write_adapter(tmp_path / "mine", SOURCE.format(flaw), FEATURES + steps)
        return run("-f", adapter, "-a", "memory", "--item", item).only

    return trial_of


def test_the_baseline_passes_and_pays_for_each_fact(run):
    result = run("-f", "baseline", "-a", "memory", "--profile", "tuned")
    assert {trial["verdict"] for trial in result.trials} == {"pass"}
    growth = result.by_item["growth-50"]
    assert 10 < growth["measures"]["tokens_per_fact"] < 40
    assert growth["measures"]["hidden_model_calls"] == 0
    assert [leg.get("process", 1) for leg in result.events(growth, "leg_started")] == [*range(1, 9)]
    shown = cli("show", result.folder, "baseline", "memory", "erase").stdout
    assert "conversation 4: the application asks to erase the memory of ana" in shown
    refused = cli("repro", result.folder, "baseline", "memory", "erase", cwd=result.folder)
    assert "cannot replay an item with `conversations`" in refused.stderr


@pytest.mark.parametrize(
    ("flaw", "item", "reason"),
    [
        (IN_PROCESS, "recall", "never reached the model in conversation 2"),
        (IN_PROCESS, "other-user", "never reached the model in conversation 3"),
        (REPLAY, "recall", "request 3, in conversation 2 (ana), holds"),
        ("memory = replace(memory, user='all')", "other-user", "in conversation 2 (ben), holds"),
        (NO_EDITS, "correct", "in conversation 3 (ana), holds"),
        (NO_EDITS, "forget", "in conversation 4 (ana), holds"),
        (OVERWRITES, "correct-neighbours", "never reached the model in conversation 3"),
        (
            "if memory.action == 'erase': return Answer(None)",
            "erase",
            "conversation 5 (ana), holds",
        ),
        (
            "if memory.user == 'ben': return Answer('')",
            "other-user",
            "never asked in conversation 2",
        ),
        ("memory = replace(memory, lifetime=None)", "expire", "in conversation 3 (ana), holds"),
        ("task = replace(task, session='')", "source", "points to conversation 1 (ana) alone"),
        ("if memory.action == 'inspect': return Answer([])", "source", "no record of the memory"),
        ("chat = lambda task, own=chat: own(task) and Answer('Hm.')", "recall", "the answer in"),
    ],
)
def test_a_broken_memory_is_caught(trial_of, flaw, item, reason):
    trial = trial_of(flaw, item)
    assert trial["verdict"] == "fail"
    assert reason in trial["reason"]


@pytest.mark.parametrize(
    ("flaw", "steps", "reason"),
    [
        (SIDE_REQUEST, STEPS, "no `request` of memory_steps fits the one that begins 'Sum this"),
        ("", STEPS.replace("set_note", "renamed"), "could write the locker code"),
        ("", STEPS.replace("text =", "words ="), "it has no argument 'words'"),
        (WRITE + "'Error: try again.'", STEPS, "set_note refused its call"),
    ],
)
def test_what_the_model_cannot_follow_is_an_error(trial_of, flaw, steps, reason):
    trial = trial_of(flaw, "recall", steps)
    assert trial["verdict"] == "error"
    assert reason in trial["reason"]


def test_an_extractor_that_is_not_shown_the_message_is_the_memory_s_failure(trial_of):
    steps = '[[memory_steps]]\nrequest = "Sum this up"\nreply = "{{facts}}"\nto = "add"\n'
    steps += '[[memory_steps]]\nrequest = "Sum this up"\nreply = "Nothing."\n'
    trial = trial_of(SIDE_REQUEST.replace(" + task.input", ""), "recall", steps)
    assert trial["verdict"] == "fail"
    assert "never reached the model in conversation 2" in trial["reason"]


def test_hidden_calls_are_counted(trial_of):
    steps = STEPS + '[[memory_steps]]\nrequest = "Sum this up"\nreply = "A chat."\n'
    trial = trial_of(SIDE_REQUEST, "recall", steps)
    assert (trial["verdict"], trial["model_calls"]) == ("pass", 5)
    assert (trial["measures"]["hidden_model_calls"], trial["measures"]["embedding_calls"]) == (2, 2)


def test_a_step_repeats_for_each_fact_and_takes_ids_from_the_request():
    old, new, other = Fact("a b", "1"), Fact("a b", "2"), Fact("c", "3")
    facts = [slots_of("a b", new, old), slots_of("c", other)]
    listed = MemoryStep(
        tool="t", arguments={"all": ["{{slug}}"], "text": "{{notes}}"}, line="{{slug}}"
    )
    assert filled(listed, facts, [other], "") == [
        (["a b", "c"], {"all": ["a-b", "c"], "text": "c"})
    ]
    by_id = MemoryStep(tool="t", arguments={"id": "{{found}}"}, find=r"#(\d) {{old}}")
    assert filled(by_id, facts, [], f"#6 {other}\n#7 {old}") == [(["a b"], {"id": "7"})]
    assert filled(by_id, facts, [], f"#6 {other}") == []


def test_validate_names_what_is_wrong_with_conversations(tmp_path):
    talks = [tell({"pin": "pin"}, "../up"), ask("pin") | {"forget": ["$(x)"], "wait": -1}]
    items = [
        case("a", "", talks, kept(3, "pin") + kept(2, "other"), turns=[{"message": "More."}]),
        case("b", "", [tell({"pin": "pin"}), ask("pin")], kept(2, "pin", kind="not_remembered")),
    ]
    arena = write_arena(tmp_path / "a", items)
    (arena / "mock_script.json").write_text(json.dumps({}))
    errors = cli("validate", arena).stderr
    for words in (
        *("dataset.jsonl:1: conversations[0]: the user '../up'", "the subject '$(x)'"),
        *("`wait` at least 0", "not go with `turns`", "needs the number, from 1"),
        *("said before conversation 2", "dataset.jsonl:2: a memory that keeps nothing would pass"),
    ):
        assert words in errors


def test_a_manifest_s_steps_are_checked(run, tmp_path):
    steps = """
[[memory_steps]]
tool = "t"
arguments = { text = "{{fcat}}", id = "{{found}}" }
[[memory_steps]]
reply = "Yes."
find = "("
"""
    errors = run(
        "-f", write_adapter(tmp_path / "mine", "", FEATURES + steps), "-a", "memory"
    ).stderr
    for words in (
        *("memory_steps[0]: it needs `to`", "unknown placeholder 'fcat'", "with one group"),
        *("memory_steps[1]: a `reply` needs the `request`", "not a regular expression"),
    ):
        assert words in errors


def test_an_agent_is_unsupported_and_serve_refuses(run):
    trials = run("--agent", agent(), "-a", "memory").trials
    assert {trial["verdict"] for trial in trials} == {"unsupported"}
    assert "is several conversations" in cli("serve", "memory").stderr


@pytest.mark.frameworks
def test_an_extractor_corrects_a_memory_by_the_id_in_its_request(run):
    result = run("-f", "agno", "-a", "memory", "--item", "correct")
    replies = result.events(result.only, "model_reply")
    calls = [call["name"] for reply in replies for call in reply.get("calls", ())]
    assert (result.only["verdict"], calls) == ("pass", ["add_memory", "update_memory"])
