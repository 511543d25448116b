import json
import shutil
import tracemalloc
from xml.etree import ElementTree

import pytest

from arena.compare.differences import compare
from arena.compare.snapshot import snapshot_of
from arena.run.folder import RunFolder
from tests.benchmark.copies import copied_run
from tests.support import (
    LOOKUP_CALL,
    LOOKUP_ITEM,
    LOOKUP_STEPS,
    LOOKUP_TOOL,
    agent,
    cli,
    read_trials,
    write_adapter,
    write_arena,
)

LOOP = """
import datetime, json, random, time, urllib.error, urllib.request, uuid

def post(url, body):
    try:
        request = urllib.request.Request(url, json.dumps(body).encode())
        return json.load(urllib.request.urlopen(request))
    except urllib.error.HTTPError:
        return post(url, body) if NEW else None

def run(task):
    clocks = [datetime.datetime.now(), time.time()]
    noise = [uuid.uuid4(), *clocks, task.state_dir, task.model.base_url]
    hint = "Be brief.\\n" + (HINT if NEW else "Be kind.")
    system = "\\n".join([task.system_prompt, hint, *map(str, noise)])
    messages = [{"role": "system", "content": system}, {"role": "user", "content": task.input}]
    (tool,) = task.tools
    schema = tool.parameters | ({"additionalProperties": False} if NEW else {})
    offered = {"name": tool.name, "description": tool.description, "parameters": schema}
    body = {"model": task.model.name, "messages": messages, "user": task.session}
    body |= {"tools": [{"type": "function", "function": offered}], "top_p": 0.5 if NEW else 1}
    while reply := post(task.model.base_url + "/chat/completions", body):
        messages.append(said := reply["choices"][0]["message"])
        if not (calls := said.get("tool_calls")):
            return Answer(said["content"])
        calls, told = random.sample(calls, len(calls)), []
        for call in calls:
            result = tool.call(json.loads(call["function"]["arguments"]), call["id"])
            text = f"Result of {call['id']}: {result}"
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
            told.append(f"I ran {call['function']['arguments']}")
        recap = [f"Calls: {calls}", *told, f"Last: ...{call['id'][-8:]}"]
        messages.append({"role": "user", "content": "\\n".join(recap)})
    raise Stopped("HTTP fault")
"""
HOSTILE = "``` <b>Be curt.</b> \x1b[2J"


@pytest.fixture
def loop(run, tmp_path):
    wide = [{"name": "find_order", "arguments": {"order_id": f"B-{n}"}} for n in range(5)]
    scripts = {
        "wide": [{"calls": [*wide, LOOKUP_CALL]}, LOOKUP_STEPS[1]],
        "fault": [{"status": 500}, *LOOKUP_STEPS],
    }
    items = [LOOKUP_ITEM | {"id": name} for name in scripts]
    config = LOOKUP_TOOL.replace("returns", "effect = true\nreturns")
    arena = write_arena(tmp_path / "desk", items, scripts, config)

    def loop(new, *options):
        folder = write_adapter(
            tmp_path / str(new) / "loop", f"NEW, HINT = {new}, {HOSTILE!r}\n{LOOP}"
        )
        return run("-f", folder, "-a", arena, *options).folder

    return loop


def test_two_runs_of_the_same_thing_show_nothing(loop):
    first, second = loop(False, "--repeats", 3), loop(False, "--repeats", 3, "--seed", 7)
    result = cli("diff", first, second)
    assert result.status == 0
    assert result.stdout.endswith("6 trials paired, 0 changed\n\nNothing changed.\n")
    assert cli("snapshot", first).stdout == cli("snapshot", second).stdout


def test_each_aspect_is_compared_and_a_snapshot_stands_for_its_run(loop, tmp_path):
    old, new, snapshot = loop(False), loop(True), tmp_path / "kept" / "snapshot.json"
    assert cli("snapshot", old, "--out", snapshot).status == 0
    assert cli("diff", snapshot, old).status == 0
    result = cli("diff", snapshot, new, "--format", "json")
    assert result.status == 1
    (comparison,) = json.loads(result.stdout)["comparisons"]
    changes = {each["aspect"]: each for each in comparison["changes"] if each["item"] == "fault"}
    for aspect, pair in {
        "verdict": ("fail", "pass"),
        "requests": (1, 3),
        "retries": (0, 1),
    }.items():
        assert (changes[aspect]["before"], changes[aspect]["after"]) == pair
    assert {"- Be kind.", f"+ {HOSTILE}"} < set(changes["prompt"]["diff"])
    assert "+ additionalProperties = false" in changes["schemas"]["diff"]
    assert {"- top_p = 1", "+ top_p = 0.5"} < set(changes["parameters"]["diff"])
    assert changes["calls"]["diff"] == ['+ find_order({"order_id": "A-17"})']
    assert changes["effects"]["diff"] == changes["calls"]["diff"]
    assert changes["tokens"]["after"] > 2 * changes["tokens"]["before"]

    summary = tmp_path / "summary.md"
    terminal = cli("diff", old, new, env={"GITHUB_STEP_SUMMARY": str(summary)}).stdout
    page = cli("diff", old, new, "--format", "markdown").stdout
    assert "parameters, in 2 trials" in terminal
    assert "\x1b" not in terminal + page
    assert "````diff" in page
    assert summary.read_text().strip() == page.strip()


def test_an_item_marked_as_varying_shows_nothing(loop, tmp_path):
    known = {"arena": "desk", "item": "fault", "reason": "A race.", "varies": True}
    (expected := tmp_path / "e.json").write_text(json.dumps({"format": 1, "expectations": [known]}))
    result = cli("diff", loop(False, "--expected", expected), loop(True), "--format", "json")
    changes = json.loads(result.stdout)["comparisons"][0]["changes"]
    assert {c["aspect"] for c in changes if c["item"] == "fault"} == {"schemas", "parameters"}


def test_a_trial_that_one_side_lacks_is_a_change(loop):
    whole, wide, fault = loop(True), loop(True, "--item", "wide"), loop(True, "--item", "fault")
    result = cli("diff", whole, wide)
    assert (result.status, "verdict: pass -> not run" in result.stdout) == (1, True)
    assert "no trial in common" in cli("diff", wide, fault).stderr


def test_bad_sides_are_usage_errors(run, small_arena, tmp_path):
    folder = run("--agent", agent(), "-a", small_arena).folder
    damaged = tmp_path / "damaged.json"
    damaged.write_text(cli("snapshot", folder).stdout.replace('"pass"', "7"))
    for side, message in {
        tmp_path / "absent": "no such run folder or snapshot",
        folder / "run.json": "not a snapshot",
        f"{folder}@9": "holds no version '9'",
        damaged: "is damaged",
    }.items():
        result = cli("diff", side, folder)
        assert (result.status, message in result.stderr) == (2, True)


def test_junit_and_the_job_summary(run, tmp_path):
    wrong = {"checks": [{"type": "contains", "value": "<&\x01"}]}
    items = [LOOKUP_ITEM, *(LOOKUP_ITEM | wrong | {"id": name} for name in ("known", "new"))]
    items.append(LOOKUP_ITEM | {"id": "lacking", "needs": ["usage_report"]})
    known = {"arena": "*", "item": "known", "reason": "Told <of>."}
    (expected := tmp_path / "e.json").write_text(json.dumps({"format": 1, "expectations": [known]}))
    junit, summary = tmp_path / "out" / "junit.xml", tmp_path / "summary.md"
    options = ("--agent", agent(), "-a", write_arena(tmp_path / "a", items), "--expected", expected)
    assert run(*options, "--junit", junit, env={"GITHUB_STEP_SUMMARY": str(summary)}).status == 1
    root = ElementTree.parse(junit).getroot()
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == [*"4102"]
    marks = {c.get("name").split()[0]: [mark.tag for mark in c] for c in root.iter("testcase")}
    assert marks == {
        "a/lookup": [],
        "a/known": ["skipped"],
        "a/new": ["failure"],
        "a/lacking": ["skipped"],
    }
    text = summary.read_text()
    assert "4 of 4 trials ran: 1 not as expected, 0 errors" in text
    assert "| agent | a/new (stock, chat) | failed |" in text
    refused = run(*options, "--junit", tmp_path)
    assert (refused.status, refused.folder.exists()) == (2, False)


def rewritten(folder, out, change):
    shutil.copytree(folder, out)
    lines = change(read_trials(folder))
    (out / "trials.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return out


def test_it_is_not_content_with_what_it_did_not_compare(loop, tmp_path):
    whole = loop(True)

    def judged(*verdicts):
        def change(lines):
            return [line | {"verdict": v} for line, v in zip(lines, verdicts, strict=False)]

        return rewritten(whole, tmp_path / "-".join(verdicts), change)

    broken, partly = judged("error", "error"), judged("error", "pass")
    lacking, begun = judged("unsupported", "unsupported"), judged("pass")
    for sides, status, why in (
        ((broken, broken), 3, "No trial was judged on both sides"),
        ((partly, partly), 3, "for an error on either side: 1 trial."),
        ((whole, partly), 3, "pass -> error"),
        ((lacking, lacking), 4, "No trial was judged on both sides"),
        ((begun, begun), 3, "A is unfinished: it holds 1 of 2 trials."),
        ((whole, begun), 3, "B is unfinished"),
    ):
        result = cli("diff", *sides)
        assert (result.status, why in result.stdout) == (status, True)
        assert "Nothing changed" not in result.stdout
    told = json.loads(cli("diff", broken, broken, "--format", "json").stdout)
    assert (told["judged"], len(told["incomplete"])) == (0, 2)


def test_an_agents_moved_packages_are_listed(run, small_arena, tmp_path):
    folder = run("--agent", agent(), "-a", small_arena).folder
    for name, lock in {"old": ["cog==1"], "new": ["cog==2"], "unknown": []}.items():
        info = json.loads((folder / "run.json").read_text())
        info["frameworks"][0]["lock"] = lock
        (shutil.copytree(folder, tmp_path / name) / "run.json").write_text(json.dumps(info))
    assert "Packages: cog 1 -> 2" in cli("diff", tmp_path / "old", tmp_path / "new").stdout
    assert "Packages" not in cli("diff", tmp_path / "unknown", tmp_path / "new").stdout


def test_memory_does_not_grow_with_what_the_trials_sent(run, tmp_path):
    arena = write_arena(tmp_path / "a")
    source = "from dataclasses import replace\nfrom frameworks.baseline import adapter\n"
    source += (
        "def run(task):\n    return adapter.run(replace(task, system_prompt='Be kind.\\n' * 400))"
    )
    folder = run("-f", write_adapter(tmp_path / "wordy", source), "-a", arena).folder
    copy = RunFolder.open(copied_run([folder], 40, tmp_path / "copy"))
    tracemalloc.start()
    try:
        assert not compare(snapshot_of(copy), snapshot_of(copy)).changed
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1_000_000  # The prompts of 80 trials, as lines, take twice that.
