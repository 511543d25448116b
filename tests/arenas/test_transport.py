"""The transport arena against the control, and against servers that are broken on purpose."""

import json
import socket

import pytest

from tests.support import LOOKUP_ITEM, agent, cli, write_adapter, write_arena

NAMES = ("a2a_0_3", "a2a_1_0", "a2a_card", "a2a_context", "ag_ui", "ag_ui_client_tools")
MANIFEST = 'streams = "optional"\n[features]\n' + "".join(f'{n}.how = "By hand."\n' for n in NAMES)
SERVER = """
import os, time
from frameworks.baseline.client import ask
from frameworks.shared.loop_model import Message, ModelError
from frameworks.shared.loop_served import Agent, serve

def run(task):
    return serve(Broken(task, ask))

class Broken(Agent):
"""
BROKEN = {
    "forgets": (
        """
    def advance(self, messages, *tools):
        del messages[:-1]
        super().advance(messages, *tools)""",
        {
            "a2a-0.3.follow-up": "turn 2 reached the model without",
            "a2a-1.0.separate-contexts": "turn 3",
        },
    ),
    "shares": (
        """
    def a2a(self, request):
        request["params"]["message"]["contextId"] = "the only one"
        return super().a2a(request)""",
        {"a2a-0.3.follow-up": None, "a2a-0.3.separate-contexts": "in another context"},
    ),
    "swallows": (
        """
    def advance(self, messages, *tools):
        try:
            super().advance(messages, *tools)
        except ModelError:
            messages.append(Message("assistant", "Done."))""",
        dict.fromkeys(("a2a-1.0.stream-failure", "ag-ui.failure"), "told of success"),
    ),
    "fails-by-itself": (
        """
    def advance(self, messages, *tools):
        raise ModelError("Never asked.")""",
        {"a2a-0.3.failure": "model was never asked", "ag-ui.separate-contexts": "Never asked."},
    ),
    "dies": (
        """
    def ag_ui(self, run):
        list(super().ag_ui(run))
        os._exit(1)""",
        {"ag-ui.failure": "left with a reply", "ag-ui.answer": "no HTTP reply"},
    ),
    "garbles": (
        """
    def card(self, url):
        return super().card(url) | {"skills": [{"id": "a"}]}

    def ag_ui(self, run):
        for event in super().ag_ui(run):
            if event["type"] == "TEXT_MESSAGE_CHUNK":
                yield event
            if event["type"] != "TOOL_CALL_RESULT":
                yield event

    def a2a(self, request):
        response = super().a2a(request)
        response["result"]["parts"][0]["text"] = "Something else."
        return response""",
        {
            "a2a-1.0.discovery": "a skill of the card has no name",
            "ag-ui.stream": "text twice",
            "ag-ui.tool-events": "no TOOL_CALL_RESULT",
            "a2a-0.3.answer": "which lacks",
            "a2a-0.3.stream": "the model said",
        },
    ),
    "returns-early": (
        """
    def a2a(self, request):
        task = {"id": "t", "status": {"state": "TASK_STATE_WORKING"}}
        if request["method"] == "GetTask":
            task |= {"status": {"state": "TASK_STATE_COMPLETED", "message": self.said}}
            return {"jsonrpc": "2.0", "result": task}
        self.said = super().a2a(request)["result"]["message"]
        return {"jsonrpc": "2.0", "result": {"task": task}}""",
        {"a2a-1.0.answer": None, "a2a-1.0.send-waits": "had to poll"},
    ),
}


def server(folder, source):
    return write_adapter(folder, SERVER + source, MANIFEST)


def served_arena(folder, **keys):
    return write_arena(folder, [LOOKUP_ITEM | {"served": {"protocol": "a2a_0_3"}} | keys])


def test_the_baseline_passes_and_leaves_a_record_that_can_be_read_again(run, tmp_path):
    first, second = (run("-f", "baseline", "-a", "transport") for _ in range(2))
    assert {trial["verdict"] for trial in first.trials} == {"pass"}
    assert first.by_item["ag-ui.tool-events"]["measures"] == {"model_ids": 1}
    assert cli("diff", first.folder, second.folder).status == 0
    assert cli("rescore", first.folder, "--out", tmp_path / "again").status == 0
    trial = (first.folder, "baseline", "transport", "ag-ui.client-tool")
    shown = cli("show", *trial).stdout
    assert shown.count("client  POST /") == 2
    assert "TOOL_CALL_CHUNK" in shown
    assert "cannot replay an item with `served`" in cli("repro", *trial).stderr


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_server_is_caught(name, run, tmp_path):
    source, expected = BROKEN[name]
    items = [word for item in expected for word in ("--item", item)]
    trials = run("-f", server(tmp_path / "mine", source), "-a", "transport", *items).by_item
    for item, words in expected.items():
        assert trials[item]["verdict"] == ("fail" if words else "pass"), trials[item]
        assert (words or "") in trials[item]["reason"]


def test_the_client_follows_a_card_to_no_other_port(run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        address = f"http://127.0.0.1:{other.getsockname()[1]}/"
        source = f"    def card(self, url): return super().card({address!r})"
        trial = run(
            "-f", server(tmp_path / "mine", source), "-a", served_arena(tmp_path / "a")
        ).only
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()
    assert (trial["verdict"], "is not on the server" in trial["reason"]) == ("fail", True)


def test_a_server_that_hangs_is_recorded_and_ended(run, tmp_path):
    adapter = server(tmp_path / "mine", "    def a2a(self, request): time.sleep(600)")
    result = run("-f", adapter, "-a", served_arena(tmp_path / "a", limits={"seconds": 1}))
    assert result.only["outcome"] == "stalled"
    card, last = (event["reply"] for event in result.events(result.only, "server_reply"))
    assert last == {"status": 0, "whole": False}
    port = int(json.loads(card["body"])["url"].split(":")[2].strip("/"))
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


@pytest.mark.parametrize("ending", ['Answer("The code.")', 'Serving("no address")'])
def test_an_adapter_that_does_not_serve_is_an_error(ending, run, tmp_path):
    adapter = write_adapter(tmp_path / "mine", f"def run(task): return {ending}", MANIFEST)
    trial = run("-f", adapter, "-a", served_arena(tmp_path / "a")).only
    assert (trial["verdict"], "Serving" in trial["reason"]) == ("error", True)


def test_an_agent_command_is_unsupported(run):
    trials = run("--agent", agent(), "-a", "transport").trials
    assert {trial["verdict"] for trial in trials} == {"unsupported"}


def test_validate_names_what_is_wrong_with_a_served_item(tmp_path):
    served = {"protocol": "a2a_1_0", "history": ["Hi"], "client_tools": ["absent"]}
    check = {"type": "call_streamed", "name": "find_order", "value": "x"}
    arena = served_arena(tmp_path / "a", served=served, checks=[check], turns=[{"message": "More"}])
    errors = cli("validate", arena).stderr
    wanted = ("dataset.jsonl:1", '"ag_ui"', "must end with", "'absent'", "call_streamed", "`turns`")
    assert [words for words in wanted if words not in errors] == []


def test_bytes_that_are_not_text_stay_harmless(run, tmp_path):
    source = """
import socketserver, threading
class Raw(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.recv(65536)
        self.request.sendall(b"HTTP/1.1 200 OK\\r\\nContent-Length: 99\\r\\n\\r\\n\\xff\\x1b[2J")
def run(task):
    raw = socketserver.TCPServer(("127.0.0.1", 0), Raw)
    threading.Thread(target=raw.serve_forever, daemon=True).start()
    return Serving(f"http://127.0.0.1:{raw.server_address[1]}")"""
    adapter = write_adapter(tmp_path / "mine", source, MANIFEST)
    result = run("-f", adapter, "-a", served_arena(tmp_path / "a"))
    assert "its card is not a JSON object" in result.only["reason"]
    shown = cli("show", result.folder, "mine", "a", "lookup").stdout
    assert ("had not ended" in shown, "\x1b" in shown + result.stdout) == (True, False)
    assert cli("report", result.folder, "--out", tmp_path / "site").status == 0
