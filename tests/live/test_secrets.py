"""A secret that is given by any route is in no output of any command."""

import json
import os
import shlex
import sys

import pytest

from arena.history.events import LegEnded, ModelRequest
from arena.history.record import History
from arena.load.arenas import load_arena
from arena.run.redaction import Redaction
from arena.subjects.credentials import MaskedCommand
from tests.live.provider import KEY
from tests.support import LOOKUP_ITEM, ROOT, agent, cli, read_trials, write_adapter, write_arena

MARKER = "Zq7marker"
BLABBER = shlex.join([sys.executable, "-S", "-B", str(ROOT / "tests/agents/blabber.py")])


@pytest.fixture
def desk(tmp_path):
    crash = LOOKUP_ITEM | {"id": "crash", "input": "Crash on order A-17."}
    wrong = LOOKUP_ITEM | {"id": "wrong", "checks": [{"type": "contains", "value": "never"}]}
    return write_arena(tmp_path / "desk", [LOOKUP_ITEM, crash, wrong])


def verdicts(folder):
    return {trial["item"]: trial["verdict"] for trial in read_trials(folder)}


def made_from(folder, out):
    """What every command that reads a run prints. They write below `out`."""
    trials = [(folder, "agent", "desk", item) for item in verdicts(folder)]
    writers = ("report", "chart", "snapshot", "rescore", "merge", "publish")
    results = [cli(command, folder, "--out", out / command) for command in writers]
    results += [cli("show", *trial, "--full") for trial in trials]
    results += [cli("show", *trials[0], "--request", "1"), cli("diff", folder, folder, "--full")]
    assert verdicts(out / "rescore") == verdicts(folder)
    return results


def assert_clean(results, out):
    texts = {f"output {n}": each.stdout + each.stderr for n, each in enumerate(results)}
    texts |= {path: path.read_text() for path in out.rglob("*") if path.is_file()}
    assert [name for name, text in texts.items() if MARKER in text or KEY[-12:] in text] == []


def test_a_marker_planted_by_every_route_is_in_no_output(provider, desk, tmp_path):
    (out := tmp_path / "out").mkdir()
    script = f"C_TOLD='{MARKER} \"é\\ c' {BLABBER} --api-key={MARKER}d https://me:{MARKER}e@db/x"
    command = shlex.join(["env", f"B_TOLD={MARKER}/b", "sh", "-c", script])
    server = provider()
    login = server.url.replace("//", f"//me:{MARKER}@")
    env = {"A_TOLD": f"{MARKER}a", "OPENAI_API_KEY": KEY, "GITHUB_STEP_SUMMARY": str(out / "sum")}
    mock = ("-a", desk, "--agent", command, "--env", "A_TOLD")
    live = (*mock, "--mode", "live", "--base-url", server.url)
    results = []
    for name, options in (("mock", mock), ("live", live)):
        files = ("--out", out / name, "--junit", out / f"{name}.xml")
        results.append(cli("run", *options, *files, env=env))
        assert verdicts(out / name) == {"lookup": "pass", "crash": "fail", "wrong": "fail"}
        results += made_from(out / name, out / f"from-{name}")
    assert all(f"{MARKER}{end}".encode() in server.seen[0].body for end in ("a", "/b", "d", "e"))
    for slip in (
        ("--mode", "live", "-f", "baseline", "--base-url", login),
        ("--agent", f"A={MARKER} true"),
        ("--agent", f"env A={MARKER} 'true"),
        ("--agent", "env", f"A={MARKER}", "true"),
        ("--agent", "true", "--env", f"A={MARKER}"),
        ("--agent", "true", "--env", "A_TOLD", MARKER),
        ("--agent", "true", "--env", env["A_TOLD"]),
    ):
        results.append(cli("run", "-a", desk, *slip, "--out", out / "slip", env=env))
        assert results[-1].status == 2
    (uv := tmp_path / "bin" / "uv").parent.mkdir()
    uv.write_text('#!/bin/sh\necho "cannot fetch $UV_DEFAULT_INDEX" >&2\nexit 1\n')
    uv.chmod(0o755)
    needy = write_adapter(tmp_path / "needy", "", f'requires = ["x @ {login}/x.whl"]\n')
    env = {"PATH": f"{uv.parent}{os.pathsep}{os.environ['PATH']}", "UV_DEFAULT_INDEX": login}
    env["ARENA_CACHE"] = str(tmp_path / "cache")
    results.append(cli("run", "-a", desk, "-f", needy, "--out", out / "index", env=env))
    assert "cannot fetch http://***@" in results[-1].stdout
    assert_clean([*results, cli("doctor", env=env)], out)


def test_a_command_that_an_earlier_release_stored_whole_goes_no_further(run, desk, tmp_path):
    command = f"env A_TOLD={MARKER} {BLABBER}"
    options = ("-a", desk, "--agent", command)
    old = run(*options).folder
    for name in ("run.json", "trials.jsonl"):
        (old / name).write_text((old / name).read_text().replace("***", MARKER))
    lines, offset = {t["history"][0]: t for t in read_trials(old)}, 0
    with open(old / "unmasked", "wb") as file:
        for data in (old / "histories.jsonl").read_bytes().splitlines(keepends=True):
            lines[offset]["history"] = [
                file.tell(),
                file.write(data.replace(b"***", MARKER.encode())),
            ]
            offset += len(data)
    (old / "unmasked").replace(old / "histories.jsonl")
    (old / "trials.jsonl").write_text("".join(json.dumps(t) + "\n" for t in [*lines.values()][:-1]))
    info = json.loads((old / "run.json").read_text())
    del info["judge"], info["frameworks"][0]["identity"]
    (old / "run.json").write_text(json.dumps(info))
    other = cli("run", *options[:-1], command.replace(MARKER, "other"), "--resume", "--out", old)
    resumed = cli("run", *options, "--resume", "--out", old)
    assert (other.status, resumed.status) == (2, 1)
    assert_clean([other, resumed, *made_from(old, tmp_path / "out")], tmp_path / "out")


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        (("--agent", "true", "--env", "NOT_SET_HERE"), "export it"),
        (("--agent", "true", "--env", "OPENAI_BASE_URL"), "sets that itself"),
        (("-f", "baseline", "--env", "PATH"), "--agent"),
    ],
)
def test_env_is_refused_with_the_cure(run, small_arena, options, cure):
    result = run("-a", small_arena, *options)
    assert result.status == 2 and cure in result.stderr


def test_common_values_garble_nothing(run, small_arena):
    values = "A=1 B=test C=assistant D=function E=gpt-4o-mini F=find_order G=completion KEY=A-17"
    result = run("-a", small_arena, "--agent", f"env {values} {agent()}")
    assert result.only["verdict"] == "pass"
    assert "***" not in (result.folder / "histories.jsonl").read_text()


def test_a_verdict_that_a_masked_value_decided_stands(run, tmp_path):
    item = LOOKUP_ITEM | {"checks": [{"type": "not_contains", "value": "Zq7"}]}
    desk = write_arena(tmp_path / "desk", [item])
    result = run("-a", desk, "--agent", f"env A_TOLD={MARKER} {BLABBER}")
    assert result.only["verdict"] == "fail" and result.only["judged_unmasked"]
    assert_clean([result, *made_from(result.folder, tmp_path / "out")], tmp_path / "out")


def test_json_stays_json_and_a_value_that_was_cut_is_masked(small_arena):
    values = [("PIN", "4711"), ("A", "abcdefghijkl")]
    history = History("seed")
    history.add(ModelRequest(0, 1, "chat", '{"pin": 4711, "id": 147119}', 4711))
    history.add(LegEnded(0, 1, "crashed", detail="not 'x abcdefg'", log="ghijkl was wrong"))
    request, end = Redaction(values, load_arena(small_arena).items[0], ()).history(history).events
    assert (json.loads(request.body), request.size) == ({"pin": "***", "id": 147119}, 4711)
    assert (end.detail, end.log) == ("not 'x ***'", "*** was wrong")


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("env 'A=b c' B= ./agent --max-tokens=5", "env A=*** B= ./agent --max-tokens=5"),
        ("sh -c \"export A=b; C='d e' ./agent\"", "sh -c 'export A=***; C=*** ./agent'"),
        ("docker run --env=A=b -e C=d image", "docker run --env=A=*** -e C=*** image"),
        ("./agent --token t --db=pg://u:p@h/d", "./agent --token *** --db=pg://***@h/d"),
        ('./agent  "don\'t stop"', './agent  "don\'t stop"'),
    ],
)
def test_a_command_as_it_is_shown(command, shown):
    assert MaskedCommand(command).text == shown
    assert (MaskedCommand(shown).text, MaskedCommand(shown).values) == (shown, [])
