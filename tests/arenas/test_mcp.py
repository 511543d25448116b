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
from frameworks.baseline import adapter
from frameworks.shared import loop_mcp
ask = loop_mcp.Session.ask

def careless(session, method, **params):
    try:
        result = ask(session, method, **params)
    except ToolError:
        loop_mcp.Session.ask = ask
        adapter.run(TASK[0])  # A new server, and the whole task again.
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
    return adapter.run(task)
"""
OFFICIAL = """
import asyncio, json
from mcp import Client, MCPError, StdioServerParameters

async def talk(server, mode):
    target = server.url or StdioServerParameters(command=server.command, args=list(server.args))
    async with Client(target, mode=mode) as client:
        if client.protocol_version == "2026-07-28":
            async with client.listen(tools_list_changed=True):
                await client.list_tools()
        pages, cursor = [], None
        while not pages or cursor:
            page = await client.list_tools(cursor=cursor)
            pages.append([tool.name for tool in page.tools])
            cursor = page.next_cursor
        good, bad = [await client.call_tool(name, {"town": "Köln"}) for name in ("good", "bad")]
        try:
            await client.call_tool("absent", {})
        except MCPError as error:
            results = [[r.is_error, r.content[0].text] for r in (good, bad)]
            return [client.protocol_version, pages, results, good.structured_content, error.code]

async def attempt(server, mode):
    try:
        return await talk(server, mode)
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        return getattr(error, "code", repr(error))

async def run(task):
    return Answer(await asyncio.gather(*(attempt(task.mcp, mode) for mode in ("auto", "legacy"))))
"""
POSTING = """
import json, urllib.error, urllib.request
def run(task):
    found = []
    for message, headers in json.loads(task.input):
        request = urllib.request.Request(task.mcp.url, json.dumps(message).encode(), headers)
        try:
            reply = urllib.request.urlopen(request)
        except urllib.error.HTTPError as error:
            reply = error
        found.append([reply.status, json.loads(reply.read())])
    return Answer(found)
"""
TWO_AT_ONCE = """
import json, subprocess
def run(task):
    calls = ({"id": n, "method": "tools/call", "params": {"name": n}} for n in ("slow", "good"))
    lines = "".join(json.dumps(each) + "\\n" for each in calls)
    command = [task.mcp.command, *task.mcp.args]
    done = subprocess.run(command, input=lines, capture_output=True, text=True)
    return Answer([json.loads(line)["id"] for line in done.stdout.splitlines()])
"""
NEWEST, META = "2026-07-28", "io.modelcontextprotocol/"
WAYS = [{}, {"transport": "http"}, {"transport": "http", "events": True}]
TOWN = {"type": "object", "properties": {"town": {"type": "string", "x-mcp-header": "Town"}}}
GOOD = {"name": "good", "description": "Works.", "returns": "Grüße", "parameters": TOWN}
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
def test_the_official_client_reads_every_transport_in_both_eras(run, tmp_path):
    entry = locked_entry(load_framework(bundled_frameworks()["openai_agents"]))
    python = asyncio.run(ensure_environment(entry.name, entry.lock, (), print)).program
    (packages,) = python.parent.parent.glob("lib/*/site-packages")  # One import serves all items.
    tools = [GOOD, {"name": "bad", "description": "Fails.", "raises": "Closed."}]
    plain = {"input": "Go.", "checks": [], "answer": "", "tools": tools, "limits": {"seconds": 120}}
    results = [[False, '{"summary": "Grüße"}'], [True, "Closed."]]
    seen = [[["good"], ["bad"]], results, {"summary": "Grüße"}, -32602]
    new, old = [NEWEST, *seen], ["2025-11-25", *seen]
    expected = {"all": [new, old], "newest": [new, -32022], "older": [old, old]}
    served = {"page_size": 1, "results": "both"}
    items = [
        plain | {"id": f"{revisions}-{n}", "mcp": way | served | {"revisions": revisions}}
        for revisions in expected
        for n, way in enumerate(WAYS)
    ]
    adapter = write_adapter(
        tmp_path / "mine", f"import site; site.addsitedir({str(packages)!r}){OFFICIAL}", FEATURE
    )
    trials = run("-f", adapter, "-a", write_arena(tmp_path / "a", items)).trials
    answers = {trial["item"]: json.loads(trial["answer"]) for trial in trials}
    assert answers == {item["id"]: expected[item["mcp"]["revisions"]] for item in items}


def test_the_controls_client_falls_back_and_mirrors_arguments(run, tmp_path):
    used = {"type": "tool_used", "name": "good", "arguments": {"town": "Köln"}, "times": 1}
    plain = {"input": "Go.", "checks": [used], "answer": "Done.", "tools": [GOOD]}
    servers = [*(way | {"revisions": "older"} for way in WAYS), {"transport": "http"}]
    items = [plain | {"id": f"way{n}", "mcp": keys} for n, keys in enumerate(servers)]
    trials = run("-f", "baseline", "-a", write_arena(tmp_path / "a", items)).trials
    assert [trial["verdict"] for trial in trials] == ["pass"] * 4


def posted(method, headers=(), version=NEWEST, **params):
    """A sound request of the newest revision, but for `headers`. None takes one away."""
    meta = {META + "protocolVersion": version, META + "clientCapabilities": {}}
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"_meta": meta} | params}
    sent = {"MCP-Protocol-Version": version, "Mcp-Method": method, "Mcp-Name": params.get("name")}
    return [message, {name: text for name, text in (sent | dict(headers)).items() if text}]


def test_the_newest_revision_is_held_to_its_rules(run, tmp_path):
    call = {"name": "good", "arguments": {"town": "Ely"}}
    cases = [
        (posted("server/discover"), 200, None),
        (posted("tools/list", {"Origin": "http://localhost:80"}), 200, None),
        (posted("tools/call", {"Mcp-Param-Town": "=?base64?RWx5?="}, **call), 200, None),
        (posted("tools/call", **call), 400, -32020),
        (posted("tools/call", {"Mcp-Param-Town": "=?base64?!?="}, **call), 400, -32020),
        (posted("tools/call", {"Mcp-Name": "bad"}, name="good"), 400, -32020),
        (posted("tools/list", {"Mcp-Method": None}), 400, -32020),
        (posted("tools/list", {"MCP-Protocol-Version": None}), 400, -32020),
        (posted("tools/list", {"MCP-Protocol-Version": "2025-11-25"}), 400, -32020),
        (posted("tools/list", _meta={META + "protocolVersion": NEWEST}), 400, -32602),
        (posted("tools/list", _meta=[]), 400, -32602),
        (posted("ping"), 404, -32601),
        (posted("tools/list", {"Origin": "http://localhost.example"}), 403, -32600),
        (posted("tools/list", version="2099-01-01"), 400, -32022),
    ]
    requests = json.dumps([request for request, _, _ in cases], indent=0)
    plain = {"input": requests, "checks": [], "answer": "", "tools": [GOOD]}
    items = [
        plain | {"id": revisions, "mcp": {"transport": "http", "revisions": revisions}}
        for revisions in ("all", "newest")
    ]
    adapter = write_adapter(tmp_path / "mine", POSTING, FEATURE)
    for trial in run("-f", adapter, "-a", write_arena(tmp_path / "a", items)).trials:
        replies = json.loads(trial["answer"])
        codes = [(status, body.get("error", {}).get("code")) for status, body in replies]
        assert codes == [case[1:] for case in cases]
        found, listed, called = (body["result"] for _, body in replies[:3])
        assert {each["resultType"] for each in (found, listed, called)} == {"complete"}
        assert all({"ttlMs", "cacheScope"} <= each.keys() for each in (found, listed))
        assert (len(found["supportedVersions"]) == 1) == (trial["item"] == "newest")
        refusal = {"supported": found["supportedVersions"], "requested": "2099-01-01"}
        assert replies[-1][1]["error"]["data"] == refusal


def test_malformed_messages_get_the_protocols_errors(run, tmp_path):
    item = LOOKUP_ITEM | {"checks": [], "mcp": {"transport": "http"}}
    adapter = write_adapter(tmp_path / "mine", MALFORMED, FEATURE)
    answer = run("-f", adapter, "-a", write_arena(tmp_path / "a", [item])).only["answer"]
    errors = [[400, -32700], [400, -32600], [200, -32602], [200, -32601]]
    assert json.loads(answer) == [[405, None], *errors, [202, None]]


def test_a_call_over_stdio_does_not_wait_behind_another(run, tmp_path):
    tools = [GOOD, GOOD | {"name": "slow", "description": "Takes a while.", "seconds": 1}]
    item = {"id": "two", "input": "Go.", "checks": [], "answer": "", "tools": tools, "mcp": {}}
    adapter = write_adapter(tmp_path / "mine", TWO_AT_ONCE, FEATURE)
    answer = run("-f", adapter, "-a", write_arena(tmp_path / "a", [item])).only["answer"]
    assert json.loads(answer) == ["good", "slow"]


def test_validate_names_what_is_wrong_with_a_server(tmp_path):
    item = LOOKUP_ITEM | {"mcp": {"page_size": 0, "events": True, "dies_in": "absent"}}
    errors = cli("validate", write_arena(tmp_path / "a", [item])).stderr
    assert all(f"mcp.{key}" in errors for key in item["mcp"])


@pytest.mark.frameworks
def test_agnos_structured_only_fault_goes_from_red_to_green(run):
    result = run("-f", "agno@2.7.2,agno@2.7.3", "-a", "mcp", "--item", "result-structured-only")
    assert {t["version"]: t["verdict"] for t in result.trials} == {"2.7.2": "fail", "2.7.3": "pass"}
