"""Adapters in TypeScript: their locks, releases and workers."""

import asyncio
import json
import os
import random
import socket
import threading
from http.server import ThreadingHTTPServer

import pytest

from arena.errors import HarnessError
from arena.subjects.node.lock import to_package_lock, to_pins
from arena.subjects.node.program import OLDEST, find_node
from tests.node.registry import Registry
from tests.support import CHAT_ITEM, LOOKUP_CALL, LOOKUP_ITEM, cli, write_arena

LOOP = """
import { callTool, Stopped, type Task, Unsupported } from "#arena";

async function loop(task: Task): Promise<string> {
  const messages: object[] = [{ role: "user", content: task.input }];
  const functions = task.tools.map(({ name, parameters }) => ({ name, parameters }));
  const tools = functions.map((each) => ({ type: "function", function: each }));
  for (;;) {
    const system = { role: "system", content: task.systemPrompt };
    const body = JSON.stringify({ model: task.model.name, messages: [system, ...messages], tools });
    const reply = await fetch(`${task.model.baseUrl}/chat/completions`, { method: "POST", body });
    const { message } = (await reply.json()).choices[0];
    if (!message.tool_calls) return message.content;
    const [{ id, function: call }] = message.tool_calls;
    const content = await callTool(task.tools[0], JSON.parse(call.arguments), id);
    messages.push(message, { role: "tool", tool_call_id: id, content });
  }
}
"""
ACCENT = LOOKUP_ITEM | {
    "id": "accent",
    "answer": "Café",
    "checks": [{"type": "tool_used", **LOOKUP_CALL}, {"type": "contains", "value": "Café"}],
}


def write_adapter(folder, source, manifest=""):
    folder.mkdir()
    (folder / "framework.toml").write_text(f'format = 1\ntitle = "A test"\nnode = "22"\n{manifest}')
    (folder / "adapter.ts").write_text(LOOP + source)
    return folder


@pytest.fixture(scope="module")
def npm(tmp_path_factory):
    """Variables that lead to the toy registry, an empty cache and a Node that is new enough."""
    node, home = asyncio.run(find_node(OLDEST)), tmp_path_factory.mktemp("npm")
    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {
            "PATH": f"{node.program.parent}{os.pathsep}{os.environ['PATH']}",
            "ARENA_CACHE": str(home / "arena"),
            "npm_config_cache": str(home / "npm"),
            "npm_config_registry": f"http://127.0.0.1:{server.server_port}/",
            "npm_config_noproxy": "127.0.0.1",
        }
        server.shutdown()


@pytest.mark.parametrize("seed", range(20))
def test_pins_hold_the_whole_tree(seed):
    draw, packages = random.Random(seed), {"": {}}
    for _ in range(30):
        name = draw.choice(["a", "b.js", "@s/c", "@s/node_modules-x", "d_e"])
        place = f"{draw.choice(list(packages))}/node_modules/{name}".lstrip("/")
        packages[place] = {"version": draw.choice(["1.0.0", "2.3.4-beta.1", "0.0.1+x"])}
        packages[place] |= draw.choice([{}, {"os": ["linux", "!win32"]}, {"name": "@t/real"}])
    pins = to_pins({"packages": packages})
    rebuilt = to_package_lock(pins)["packages"]
    assert to_pins({"packages": rebuilt}) == pins
    assert {place: each.get("version") for place, each in rebuilt.items()} == {
        place: each.get("version") for place, each in packages.items()
    }
    held = (len(e.get(k, ())) for e in rebuilt.values() for k in e if k.endswith("ependencies"))
    assert sum(held) == len(packages) - 1


@pytest.mark.parametrize("pin", ["../a==1.0.0", "a==https://b", "a>==1", "a==1 ; script=x"])
def test_a_line_that_is_no_pin_is_refused(pin):
    with pytest.raises(HarnessError, match="is no pin"):
        to_package_lock(pin)


@pytest.mark.frameworks
@pytest.mark.xdist_group("node")
def test_releases_run_diff_bisect_and_refresh(npm, run, tmp_path):
    source = 'import { finish } from "toy";\n'
    source += "export const run = async (task) => ({ answer: finish(await loop(task)) });"
    toy = write_adapter(
        tmp_path / "toy", source, 'package = "toy"\nrequires = ["toy", "@toys/cog"]'
    )
    arena = write_arena(tmp_path / "accents", [ACCENT])
    assert cli("refresh", toy, "--lock-only", env=npm).status == 0
    locked = "@toys/cog==2.0.0\ntoy==1.10.0\ntoy>@toys/cog==1.5.0\n"
    assert (toy / "packages.txt").read_text() == locked

    pair = run("-f", f"{toy}@1.0.0,{toy}", "-a", arena, env=npm)
    assert {t["version"]: t["verdict"] for t in pair.trials} == {"1.0.0": "fail", "1.10.0": "pass"}
    compared = cli("diff", f"{pair.folder}@1.0.0", f"{pair.folder}@1.10.0", "--format", "json")
    assert '"toy>@toys/cog"' in compared.stdout  # The older release got the cog of its day.
    assert compared.status == 1

    ends = ("--bad", "1.0.0", "--good", "latest", "--out", tmp_path / "bisect")
    found = cli("bisect", toy, *ends, "-a", arena, "--item", "accent", env=npm)
    assert "went from fail to pass in toy 1.2.0" in found.stdout
    assert "one such as 1.0.0" in run("-f", f"{toy}@0.5", "-a", arena, env=npm).stderr


@pytest.mark.frameworks
@pytest.mark.xdist_group("node")
def test_a_worker_is_kept_apart_and_its_endings_are_told_apart(run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as outside:
        fetching = f"fetch('http://127.0.0.1:{outside.getsockname()[1]}')"
        ways = {
            "noisy": "console.log(JSON.stringify({ answer: 'forged' }))",
            "secret": "if (process.env.MY_SECRET || process.env.HOME === HOME) throw Error('leak')",
            "slip": "task.none.more",
            "thrown": "JSON.parse('{')",
            "stopped": "throw new Stopped('by a flag')",
            "lacking": "throw new Unsupported('no way')",
            "outside": f"await {fetching}",
            "child": f"execFileSync(process.execPath, ['-e', {json.dumps(fetching)}])",
        }
        cases = "".join(f"if (task.input === '{k}') {{ {code}; }}\n" for k, code in ways.items())
        source = f"""
            import {{ execFileSync }} from "node:child_process";
            const HOME = {json.dumps(os.path.expanduser("~"))};
            export async function run(task: Task) {{
                {cases} return {{ answer: await loop(task) }};
            }}
        """
        items = [CHAT_ITEM | {"id": each, "input": each} for each in ways]
        adapter, arena = write_adapter(tmp_path / "f", source), write_arena(tmp_path / "a", items)
        trials = run("-f", adapter, "-a", arena, "-j", 1, env={"MY_SECRET": "x"}).by_item
        outside.setblocking(False)
        with pytest.raises(BlockingIOError):
            outside.accept()
    assert {name: trial["verdict"] for name, trial in trials.items()} == {
        **dict.fromkeys(("noisy", "secret"), "pass"),
        **dict.fromkeys(("thrown", "stopped", "child"), "fail"),
        **dict.fromkeys(("slip", "outside"), "error"),
        "lacking": "unsupported",
    }
    assert trials["noisy"]["answer"] == "Hello."
    assert all("guard refused" in trials[each]["reason"] for each in ("outside", "child"))


def test_with_no_node_to_be_had_the_cure_is_named(run, small_arena, tmp_path):
    bare = {"PATH": str(tmp_path), "ARENA_CACHE": str(tmp_path / "cache")}
    cure = "it needs Node 22.18 or later, with npm; install one, or put micromamba on PATH"
    assert cure in run("-f", "vercel_ai", "-a", small_arena, env=bare).only["reason"]
    assert cure in cli("doctor", env=bare).stdout


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ('python = ["3.12"]', "`python` is for"),
        ("features.mcp = {how='x', build=['y']}", "`build`"),
    ],
)
def test_a_manifest_that_mixes_the_two_is_refused(manifest, words, tmp_path):
    result = cli("validate", write_adapter(tmp_path / "f", "", manifest))
    assert (result.status, words in result.stderr) == (2, True)
