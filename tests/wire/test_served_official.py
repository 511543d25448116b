"""Our A2A and AG-UI client against the official packages, in the frameworks' environments."""

import asyncio
import json
import subprocess

import pytest

from arena.features.served import a2a, ag_ui
from arena.features.served.readings import HttpReply
from arena.subjects.entry import locked_entry
from arena.subjects.environments import ensure_environment
from arena.subjects.frameworks import bundled_frameworks, load_framework
from tests.support import ROOT, write_adapter, write_arena

pytestmark = pytest.mark.frameworks

HOLDERS = {"0.3": "strands", "1.0": "microsoft_af"}
STRICT_TYPES = {
    "0.3": """
from a2a.types import A2ARequest
again = [A2ARequest.model_validate(r).model_dump(mode="json", exclude_none=True) for r in given]
""",
    "1.0": """
from a2a import types
from google.protobuf.json_format import MessageToDict, ParseDict
kind = lambda r: types.GetTaskRequest if r["method"] == "GetTask" else types.SendMessageRequest
again = [r | {"params": MessageToDict(ParseDict(r["params"], kind(r)()))} for r in given]
""",
}
AG_UI_TYPES = """
from ag_ui import core
from ag_ui.encoder import EventEncoder
from pydantic import TypeAdapter
inputs = [core.RunAgentInput.model_validate(each) for each in given["inputs"]]
assert not any(part.model_extra for run in inputs for part in (run, *run.messages, *run.tools))
parse, encode = TypeAdapter(core.Event).validate_json, EventEncoder().encode
again = ["".join(encode(parse(frame)) for frame in frames) for frames in given["streams"]]
"""


def python_of(name):
    entry = locked_entry(load_framework(bundled_frameworks()[name]))
    lock = entry.lock_text(entry.manifest.features["ag_ui"].requirements)
    return asyncio.run(ensure_environment(name, lock, entry.manifest.python, print)).program


def through(name, source, given):
    program = f"import json, sys\ngiven = json.load(sys.stdin)\n{source}\nprint(json.dumps(again))"
    command = [python_of(name), "-I", "-c", program]
    done = subprocess.run(command, input=json.dumps(given), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("version", HOLDERS)
def test_our_client_reads_the_sdks_server(version, run, tmp_path):
    protocol = "a2a_" + version.replace(".", "_")
    turns = [{"message": " elsewhere", "context": 2}, {"message": " aus Köln"}]
    cases = {"card": ("Hello", {"method": "card"}, [{"type": "card_valid"}])}
    for method in ("send", "stream"):
        cases[method] = ("Grüße", {"method": method, "turns": turns}, [])
        cases[f"{method}-fails"] = ("fail", {"method": method}, [])
    items = [
        {"id": name, "input": text, "answer": "-", "checks": checks}
        | {"served": {"protocol": protocol, **served}}
        for name, (text, served, checks) in cases.items()
    ]
    features = (
        f'[features]\n{protocol}.how = "SDK"\na2a_card.how = "SDK"\na2a_context.how = "SDK"\n'
    )
    command = [python_of(HOLDERS[version]), "-I", ROOT / "tests/agents/sdk_server.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            source = f"def run(task): return Serving({server.stdout.readline().strip()!r})"
            adapter = write_adapter(tmp_path / "sdk", source, features)
            result = run("-f", adapter, "-a", write_arena(tmp_path / "a", items))
        finally:
            server.kill()
    failed = "it stopped with a task in the state failed: As asked."
    assert {name: t["answer"] or t["reason"] for name, t in result.by_item.items()} == {
        "card": "Echo",
        **dict.fromkeys(("send", "stream"), "Grüße aus Köln"),
        **dict.fromkeys(("send-fails", "stream-fails"), failed),
    }
    # An echo asks no model, and that is all that the judge holds against it.
    assert {result.by_item[name]["reason"] for name in ("send", "stream")} == {
        "the model was never asked"
    }
    last = HttpReply(**result.events(result.by_item["stream"], "server_reply")[-1]["reply"])
    assert a2a.Reader(version, "stream", [last]).reading.disorder == ""


@pytest.mark.parametrize("version", HOLDERS)
def test_our_requests_survive_the_sdks_types_unchanged(version):
    requests = [
        a2a.message_request(version, "send", "Grüße", "", "1"),
        a2a.message_request(version, "stream", "Again", "context", "2"),
        a2a.task_request(version, "task", "3"),
    ]
    assert through(HOLDERS[version], STRICT_TYPES[version], requests) == requests


def test_ag_ui_inputs_and_events_survive_the_official_types(run):
    result = run("-f", "baseline", "-a", "transport", "--item", "ag-ui.*")
    inputs = [
        json.loads(e["body"]) for t in result.trials for e in result.events(t, "client_request")
    ]
    replies = [
        HttpReply(**e["reply"]) for t in result.trials for e in result.events(t, "server_reply")
    ]
    given = {"inputs": inputs, "streams": [reply.frames() for reply in replies]}
    bodies = through("strands", AG_UI_TYPES, given)
    assert len(inputs) > len(result.trials) > 0
    for sent, reply, body in zip(inputs, replies, bodies, strict=True):
        ours = ag_ui.Reader(sent, reply)
        theirs = ag_ui.Reader(sent, HttpReply(200, reply.content_type, body))
        assert ours.reading.state in ("completed", "failed")
        assert (ours.reading, ours.messages) == (theirs.reading, theirs.messages)
