import json
import signal
import socket
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.support import LOOKUP_ITEM, cli, read_trials, start_cli, write_arena


def post(url, body):
    request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request) as response:
        return json.load(response)


def test_an_item_can_be_played_by_hand(small_arena):
    with start_cli("serve", small_arena) as server:
        try:
            base = server.stdout.readline().strip().removeprefix("OPENAI_BASE_URL=")
            assert base.startswith("http://127.0.0.1:")
            tools = [{"type": "function", "function": {"name": "find_order"}}]
            for _ in range(2):
                messages = [{"role": "user", "content": LOOKUP_ITEM["input"]}]
                body = {"model": "gpt-4o-mini", "messages": messages, "tools": tools}
                messages.append(post(f"{base}/chat/completions", body)["choices"][0]["message"])
                (call,) = messages[-1]["tool_calls"]
                arguments = {"arguments": json.loads(call["function"]["arguments"])}
                result = post(base.removesuffix("v1") + "tools/0", arguments)["result"]
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
                said = post(f"{base}/chat/completions", body)["choices"][0]["message"]["content"]
                assert said == f"The code is {result.split()[-1]}"
        finally:
            server.send_signal(signal.SIGINT)
        told = server.stdout.read()
    assert server.returncode == 0
    assert told.count('tool   find_order({"order_id": "A-17"})') == 2


def test_serve_refuses_a_taken_port_and_an_unknown_item(small_arena):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", small_arena, "--port", taken.getsockname()[1])
    assert (result.status, "choose another" in result.stderr) == (2, True)
    assert "did you mean 'lookup'" in cli("serve", small_arena, "lookp").stderr


@pytest.fixture
def stored(run, small_arena):
    return run("-f", "baseline", "-a", small_arena).folder


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


STRICTER = LOOKUP_ITEM | {"checks": [{"type": "contains", "value": "Goodbye"}]}


def test_stored_checks_give_the_verdict_again(stored, small_arena, tmp_path):
    true = read_trials(stored)[0]
    (stored / "trials.jsonl").write_text(json.dumps(true | {"verdict": "fail"}) + "\n")
    write_arena(small_arena, [STRICTER])
    result = cli("rescore", stored, "--out", tmp_path / "again")
    assert (result.status, "fail -> pass" in result.stdout) == (0, True)
    assert read_trials(tmp_path / "again") == [true | {"verdict_before": "fail"}]


def test_present_checks_are_used_on_request_and_the_original_is_kept(stored, small_arena, tmp_path):
    before = contents(stored)
    write_arena(small_arena, [STRICTER])
    assert cli("rescore", stored, "-a", small_arena, "--out", stored).status == 2
    assert cli("rescore", stored, "-a", small_arena, "--out", tmp_path / "again").status == 1
    assert "Goodbye" in cli("show", tmp_path / "again", "baseline", "small", "lookup").stdout
    assert contents(stored) == before


def test_a_history_is_not_judged_by_the_checks_of_another_task(stored, small_arena, tmp_path):
    write_arena(small_arena, [STRICTER | {"input": "Say goodbye."}])
    result = cli("rescore", stored, "-a", small_arena, "--out", tmp_path / "again")
    assert (result.status, "keeps its stored checks" in result.stdout) == (0, True)
