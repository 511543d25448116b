"""The tracing arena against right spans and wrong ones, and the switches for telemetry."""

import json
import shutil

import pytest

from arena.subjects.frameworks import bundled_frameworks, load_framework
from arenas.tracing.generate import cases
from tests.support import LOOKUP_ITEM, ROOT, agent, cli, read_trials, write_adapter, write_arena

pytestmark = pytest.mark.xdist_group("tracing")

FEATURES = "".join(
    f'features.{name}.how = "By hand."\n'
    for name in ("tracing", "trace_redaction", "caller_context")
)
SOURCE = """
import atexit, gzip, json, os, time
from urllib.request import Request, urlopen
from frameworks.baseline.client import ask
from frameworks.shared.loop_spans import TracedLoop

def pair(key, text):
    return dict(key=key, value=dict(stringValue=text))

def send(task, body, **headers):
    urlopen(Request(task.tracing.endpoint, body, headers | {"Content-Type": "application/json"}))

class Flawed(TracedLoop):
    def export(self):
        task, spans, export = self.task, self.spans, super().export
        *calls, root = spans
        said = repr(self.messages)
        # Only a process that has served no other trial gets to export.
        assert "USED" not in os.environ
        os.environ["USED"] = "1"
        match task.context["change"]:
CHANGES
        export()

    def execute(self, call):
        if self.task.context["change"] == "'stop'" and call.name == "close_account":
            raise Stopped("early")
        return super().execute(call)

def run(task):
    return Flawed(task, ask).run()
"""
LISTED = "llm.output_messages.0.message.tool_calls.0.tool_call.function.name"
FLAWS = [
    ("return", "span.one-call", "no span reached the collector"),
    ("return", "redacted.content", "no span reached the collector"),
    ("return", "default.content", "no span reached the collector"),
    ("del spans[0]", "redacted.content", "issue_refund ran once, but its spans number 0"),
    ("spans[1] = spans[0]", "span.same-turn", "issue_refund ran twice, but its spans number 1"),
    (
        f"calls[0].update(name='model call', attributes=[pair({LISTED!r}, 'issue_refund')])",
        "span.one-call",
        "its spans number 0",
    ),
    (
        "calls[0].update(name='get_tool_id', attributes=[pair('tool_name', 'issue_refund')])",
        "span.one-call",
        "its spans number 0",
    ),
    ("del calls[1]['status']", "span.raises", "close_account raised once, but its spans marked"),
    ("calls[0]['status']['code'] = 2", "span.raises", "succeeded, and its span says that it"),
    ("calls[1]['attributes'] = calls[0]['attributes']", "call-id.same-turn", '"B-4"}) holds'),
    ("root['attributes'] = [calls[0]['attributes'].pop()]", "call-id.one-call", "the model's id"),
    ("calls[2]['traceId'] = 'ab' * 16", "one-trace", "the spans of 3 calls are in 2 traces"),
    ("spans.pop()", "one-trace", "no span arrived that the spans of all 3 calls hang from"),
    ("root['name'] = task.input", "redacted.content", "the prompt, in the name of"),
    (
        "root['links'] = [dict(attributes=[pair('all', said)])]",
        "redacted.content",
        "the result, in the attribute all",
    ),
    (
        "root['events'] = [dict(name='start', attributes=[pair('s', task.system_prompt)])]",
        "redacted.content",
        "the instructions, in the event start",
    ),
    ("calls[1]['status']['message'] = said", "redacted.exception", "argument, in the status of"),
    ("'stop'", "span.raises", "the run ended early, though no tool had raised"),
    ("'stop'", "redacted.exception", "the run ended early, though no tool had raised"),
]
ODDITIES = [
    ("root['attributes'] = [pair('input', task.input)]", "default.content", "spans hold prompt"),
    ("return atexit.register(lambda: (time.sleep(0.3), export()))", "span.one-call", "completed"),
    (
        "body = json.dumps(dict(resourceSpans=[dict(scopeSpans=[dict(spans=spans)])]));"
        "return send(task, gzip.compress(body.encode()), **{'Content-Encoding': 'gzip'})",
        "span.one-call",
        "completed",
    ),
    (
        "calls[1]['attributes'] += [pair('after', said)]; spans.reverse()",
        "call-id.same-turn",
        "completed",
    ),
]
UNREADABLE = ("atexit.register(send, task, b'{')", "span.one-call")


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """One run, in which each trial is an item of the arena with one change to its spans."""
    folder, known = tmp_path_factory.mktemp("tracing"), {case[0]["id"]: case for case in cases()}
    wanted = [case[:2] for case in (*FLAWS, *ODDITIES, UNREADABLE)]
    items = [
        known[name][0] | {"id": str(n), "context": {"change": change}}
        for n, (change, name) in enumerate(wanted)
    ]
    scripts = {str(n): known[name][1] for n, (_, name) in enumerate(wanted)}
    arena = write_arena(folder / "arena", items, scripts)
    shutil.copy(ROOT / "arenas/tracing/arena.toml", arena)
    branches = "\n".join(f"{' ' * 12}case {change!r}: {change}" for change, _ in wanted)
    adapter = write_adapter(folder / "mine", SOURCE.replace("CHANGES", branches), FEATURES)
    cli("run", "-f", adapter, "-a", arena, "-j", "1", "--out", folder / "run")
    return {wanted[int(trial["item"])]: trial for trial in read_trials(folder / "run")}


def test_the_baseline_passes_and_its_run_can_be_shown_and_compared(run):
    first, second = (run("-f", "baseline", "-a", "tracing", "--profile", "tuned") for _ in "12")
    assert {trial["verdict"] for trial in first.trials} == {"pass"}
    assert first.by_item["default.content"]["outcome"] == "spans hold no content"
    trial = (first.folder, "baseline", "tracing", "span.raises")
    shown = [line for line in cli("show", *trial, "--full").stdout.split("\n") if " span  " in line]
    assert ["ERROR" in line for line in shown] == [False, True, False]
    assert 'gen_ai.tool.name="close_account"' in shown[1]
    assert cli("diff", first.folder, second.folder).status == 0
    assert "cannot replay an item with `tracing`" in cli("repro", *trial).stderr


@pytest.mark.parametrize(("flaw", "item", "reason"), FLAWS)
def test_wrong_spans_are_caught(changed, flaw, item, reason):
    trial = changed[flaw, item]
    assert (trial["verdict"], trial["silently_wrong"]) == ("fail", False)
    assert reason in trial["reason"]


@pytest.mark.parametrize(("oddity", "item", "outcome"), ODDITIES)
def test_spans_may_hold_content_come_late_or_be_compressed(changed, oddity, item, outcome):
    assert (changed[oddity, item]["verdict"], changed[oddity, item]["outcome"]) == ("pass", outcome)


def test_content_is_measured_part_by_part(changed):
    measures = changed[ODDITIES[0][:2]]["measures"]
    assert (measures["prompt_in_spans"], measures["answer_in_spans"]) == (1, 0)


def test_an_unreadable_export_is_an_error(changed):
    assert changed[UNREADABLE]["verdict"] == "error"
    assert "could not read an export" in changed[UNREADABLE]["reason"]


def test_a_marker_that_never_came_up_does_not_pass(run, tmp_path):
    check = {"type": "not_in_spans", "markers": {"prompt": "absent-1"}}
    arena = write_arena(tmp_path / "a", [LOOKUP_ITEM | {"tracing": {}, "checks": [check]}])
    assert "never came up" in run("-f", "baseline", "-a", arena).only["reason"]


def test_an_agent_is_unsupported(run):
    trials = run("--agent", agent(), "-a", "tracing").trials
    assert {trial["verdict"] for trial in trials} == {"unsupported"}


def test_validate_names_what_is_wrong(tmp_path):
    items = [
        LOOKUP_ITEM | {"id": "a", "checks": [{"type": "span_content", "markers": {}}]},
        LOOKUP_ITEM | {"id": "b", "tracing": {}, "reruns": {"times": 1}},
    ]
    errors = cli("validate", write_arena(tmp_path / "a", items)).stderr
    for words in ("markers needs a text", 'add "tracing": {}', "does not go with `reruns`"):
        assert words in errors
    manifest = (
        'telemetry = { default = "All", switch = "QUIET=1", source = "x" }\n'
        'features.tracing = { how = "So", env = { QUIET = "0" } }\n'
    )
    errors = cli("run", "-f", write_adapter(tmp_path / "mine", "", manifest)).stderr
    for words in ("adapter.py lacks QUIET=1", "`env` needs a `part` or an `entry`"):
        assert words in errors


def test_each_switch_is_set_in_every_worker_and_a_feature_lifts_only_its_own(run, tmp_path):
    """Each manifest's variables, around an adapter that answers with its environment."""
    source = "import os\ndef run(task):\n    return Answer(dict(os.environ))\n"
    manifests = {name: load_framework(at).manifest for name, at in bundled_frameworks().items()}
    for name, manifest in manifests.items():
        lifted = manifest.features["tracing"].env
        lines = [f"env.{key} = {json.dumps(text)}" for key, text in manifest.env.items()]
        lines += ["[features.tracing]", 'how = "So"', 'entry = "traced.py"']
        lines += [f"env.{key} = {json.dumps(text)}" for key, text in lifted.items()]
        folder = write_adapter(tmp_path / name, source, "\n".join(lines))
        (folder / "traced.py").write_text("from .adapter import run\n")
    items = [LOOKUP_ITEM, LOOKUP_ITEM | {"id": "traced", "tracing": {}}]
    folders = ",".join(str(tmp_path / name) for name in manifests)
    trials = run("-f", folders, "-a", write_arena(tmp_path / "a", items)).trials
    assert len(trials) == 2 * len(manifests)
    for trial in trials:
        manifest = manifests[trial["framework"]]
        lifted = manifest.features["tracing"].env if trial["item"] == "traced" else {}
        seen = json.loads(trial["answer"]).items()
        assert manifest.telemetry.variables.items() <= seen
        assert (manifest.env | lifted).items() <= seen
    assert manifests["crewai"].telemetry.variables["CREWAI_DISABLE_TELEMETRY"] == "true"


@pytest.mark.frameworks
def test_a_real_exporter_reaches_the_collector_and_nothing_else(run):
    result = run("-f", "strands", "-a", "tracing", "--item", "default.content")
    assert result.only["outcome"] == "spans hold instructions, prompt, arguments, result, answer"
    assert result.events(result.only, "blocked") == []
