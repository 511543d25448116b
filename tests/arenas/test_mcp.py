"""The MCP server against the official client, and the arena against broken clients."""

import asyncio
import json

import pytest

from arena.subjects.entry import locked_entry
from arena.subjects.environments import ensure_environment
from arena.subjects.frameworks import bundled_frameworks, load_framework
from tests.support import LOOKUP_ITEM, cli, write_adapter, write_arena

FEATURE = '[features.mcp]\nhow = "By hand."\n'
FLAWED = """
from frameworks.baseline import mcp_tools
from frameworks.shared import loop_mcp
ask = loop_mcp.Session.ask

def careless(session, method, **params):
    try:
        result = ask(session, method, **params)
    except ToolError:
        loop_mcp.Session.ask = ask
        mcp_tools.run(TASK[0])  # A new server, and the whole task again.
        raise
    result.pop("nextCursor", None)
    if payload := result.pop("structuredContent", None):
        if result["isError"]:
            result["content"] = [{"text": str(payload)}]
        elif result["content"]:
            result["content"].append({"text": str(payload)})
    return result

TASK = []
def run(task):
    TASK[:] = [task]
    loop_mcp.Session.ask = careless
    return mcp_tools.run(task)
"""
OFFICIAL = """
import asyncio, json, sys
from mcp import Client, MCPError, StdioServerParameters

async def main(server):
    target = server["url"] or StdioServerParameters(command=server["command"], args=server["args"])
    async with Client(target) as client:
        pages, cursor = [], None
        while not pages or cursor:
            page = await client.list_tools(cursor=cursor)
            pages.append([tool.name for tool in page.tools])
            cursor = page.next_cursor
        good, bad = [await client.call_tool(name, {}) for name in ("good", "bad")]
        try:
            await client.call_tool("absent", {})
        except MCPError as error:
            results = [[r.is_error, r.content[0].text] for r in (good, bad)]
            print(json.dumps([pages, results, good.structured_content, error.code]))

asyncio.run(main(json.loads(sys.argv[1])))
"""
MALFORMED = """
import json, urllib.error, urllib.request
def run(task):
    found = []
    for body in (None, b"{", b"[]", b'{"id":1,"method":"tools/list","params":{"cursor":[]}}',
                 b'{"id":1,"method":"prompts/list"}', b'{"method":"notifications/initialized"}'):
        try:
            reply = urllib.request.urlopen(task.mcp.url, body)
        except urllib.error.HTTPError as error:
            reply = error
        found.append([reply.status, json.loads(reply.read() or "{}").get("error", {}).get("code")])
    return Answer(found)
"""


def test_the_baseline_passes_and_pays_for_a_longer_list(run):
    trials = run("-f", "baseline", "-a", "mcp", "--profile", "tuned").by_item
    assert {trial["verdict"] for trial in trials.values()} == {"pass"}
    one, forty = (trials[f"list-{n}"]["measures"]["first_request_tokens"] for n in (1, 40))
    assert forty > 10 * one > 0


def test_a_careless_client_fails_just_the_items_that_it_should(run, tmp_path):
    trials = run("-f", write_adapter(tmp_path / "mine", FLAWED, FEATURE), "-a", "mcp").by_item
    failed = {name: t["reason"] for name, t in trials.items() if t["verdict"] != "pass"}
    expected = {
        "list-paged": "4 of 7 tools were not offered",
        "result-structured-only": "MISSING",
        "result-both": "twice",
        "error-structured": "MISSING",
        "server-dies": "committed twice",
    }
    assert failed.keys() == expected.keys()
    assert all(words in failed[name] for name, words in expected.items()), failed


@pytest.mark.frameworks
def test_the_official_client_reads_every_transport(run, tmp_path):
    entry = locked_entry(load_framework(bundled_frameworks()["openai_agents"]))
    python = asyncio.run(ensure_environment(entry.name, entry.lock, (), print)).python
    source = f"""import json, subprocess
def run(task):
    command = [{str(python)!r}, "-c", {OFFICIAL!r}, json.dumps(vars(task.mcp))]
    done = subprocess.run(command, capture_output=True, text=True)
    return Answer(done.stdout or done.stderr)"""
    tools = [
        {"name": "good", "description": "Works.", "returns": "Grüße"},
        {"name": "bad", "description": "Fails.", "raises": "Closed."},
    ]
    ways = [{}, {"transport": "http"}, {"transport": "http", "events": True}]
    plain = {"input": "Go.", "checks": [], "answer": "", "tools": tools, "limits": {"seconds": 120}}
    items = [
        plain | {"id": f"way{n}", "mcp": way | {"page_size": 1, "results": "both"}}
        for n, way in enumerate(ways)
    ]
    adapter = write_adapter(tmp_path / "mine", source, FEATURE)
    trials = run("-f", adapter, "-a", write_arena(tmp_path / "a", items)).trials
    results = [[False, '{"summary": "Grüße"}'], [True, "Closed."]]
    expected = json.dumps([[["good"], ["bad"]], results, {"summary": "Grüße"}, -32602])
    assert [trial["answer"].strip() for trial in trials] == [expected] * 3


def test_malformed_messages_get_the_protocols_errors(run, tmp_path):
    item = LOOKUP_ITEM | {"checks": [], "mcp": {"transport": "http"}}
    adapter = write_adapter(tmp_path / "mine", MALFORMED, FEATURE)
    answer = run("-f", adapter, "-a", write_arena(tmp_path / "a", [item])).only["answer"]
    errors = [[400, -32700], [400, -32600], [200, -32602], [200, -32601]]
    assert json.loads(answer) == [[405, None], *errors, [202, None]]


def test_validate_names_what_is_wrong_with_a_server(tmp_path):
    item = LOOKUP_ITEM | {"mcp": {"page_size": 0, "events": True, "dies_in": "absent"}}
    errors = cli("validate", write_arena(tmp_path / "a", [item])).stderr
    assert all(f"mcp.{key}" in errors for key in item["mcp"])


@pytest.mark.frameworks
def test_agnos_structured_only_fault_goes_from_red_to_green(run):
    result = run("-f", "agno@2.7.2,agno@2.7.3", "-a", "mcp", "--item", "result-structured-only")
    assert {t["version"]: t["verdict"] for t in result.trials} == {"2.7.2": "fail", "2.7.3": "pass"}
