"""No command replaces or deletes a file of the user's."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from arena import outputs
from arena.cli import COMMANDS, Parser, find_command
from arena.errors import UsageError
from arena.report.website import _SITE
from tests.compare.conftest import accents, index, index_server, toy  # noqa: F401
from tests.live.provider import KEY, Provider, looks_up
from tests.own.test_bfcl import files as bfcl_files
from tests.support import ARENA, ROOT, cli, environment, write_arena

RELEASED = ROOT / "tests/samples/release-0bd790b"
RUN_FILES = ("run.json", "run.json.part", "items.jsonl", "trials.jsonl", "histories.jsonl")
SCORECARDS = ("scorecard.md", "scorecard.csv", "scorecard.json", "statistics.json")
NAMES = (
    *RUN_FILES,
    *SCORECARDS,
    *(file.name for file in _SITE.iterdir()),
    *("data/index.js", "data/cell-0.js", "charts/stock-verdicts.svg", "verdicts.svg", "notes.txt"),
    *("arena.toml", "dataset.jsonl", "mock_script.json", "tools.py", "adapter.py", "skipped.txt"),
    *("before/items.jsonl", "after/items.jsonl", "1.0/items.jsonl", "name/items.jsonl"),
    *("services/billing/main.py", "envs/prod/main.py", "locks/door.txt", "mypy/a.ini", "uv/ready"),
)
WRITERS = {
    "run --out": "run -f baseline -a {arena} --out {hers}",
    "run --resume": "run -f baseline -a {arena} --out {hers} --resume",
    "run --junit": "run -f baseline -a {arena} --junit {hers}/notes.txt",
    "explore --out": "explore -f baseline --trials 1 --out {hers}",
    "merge --out": "merge {run} --out {hers}",
    "rescore --out": "rescore {run} --out {hers}",
    "report --out": "report {run} --out {hers}",
    "chart --out": "chart {run} --out {hers}",
    "snapshot --out": "snapshot {run} --out {hers}/notes.txt",
    "repro --out": "repro {run} baseline small lookup --out {hers}/tools.py",
    "script --out": "script {live} -a {arena} --out {hers}",
    "publish --out": "publish {live} --out {hers} --name name",
    "new folder": "new {hers}",
    "import --out": "import bfcl {bfcl} --out {hers}",
    "refresh --out": "refresh {toy} -a {accents} --out {hers}",
    "bisect --out": "bisect {toy} --good 1.5 --bad 1.0 -a {accents} --item accent --out {hers}",
    "clean": "clean",
}
ONLY_READ = {
    *("choose", "list", "validate", "show", "diff", "doctor", "serve"),
    *("run --arena", "run --framework", "run --expected", "run --prices", "rescore --arena"),
    *("rescore --expected", "repro --adapter", "script --arena", "import path", "bisect --arena"),
    *("refresh --arena", "validate names", "serve arena", "list arena"),
    *("explore --framework", "explore --expected"),
    *("record --shared", "record --script", "record --stdin"),
}
TESTED_APART = {"refresh framework", "record", "record --out"}


def plant(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f'{{"mine": "{name}"}}')
    return folder


def contents(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    home = tmp_path_factory.mktemp("given")
    given = {name: home / name for name in ("run", "live", "bfcl")}
    given["arena"] = write_arena(home / "small")
    plan = ("run", "-f", "baseline", "-a", given["arena"])
    assert cli(*plan, "--out", given["run"]).status == 0
    provider = Provider(looks_up, None)
    try:
        live = ("--mode", "live", "--base-url", provider.url, "--out", given["live"])
        assert cli(*plan, *live, env={"OPENAI_API_KEY": KEY, "no_proxy": "127.0.0.1"}).status == 0
    finally:
        provider.stop()
    for name, text in bfcl_files():
        (plant(given["bfcl"], name) / name).write_text(text)
    return given


def test_every_command_and_path_option_has_a_row():
    known = WRITERS.keys() | ONLY_READ | TESTED_APART
    assert {row.split()[0] for row in known} == COMMANDS.keys()
    paths = set()
    for command in COMMANDS:
        parser = Parser(command, ["--help"])
        with pytest.raises(SystemExit):
            find_command(command)(parser)
        for action in parser._actions:
            named = any(word in str(action.metavar) for word in ("DIR", "FILE", "PATH"))
            if named or action.type is Path or action.dest == "out":
                paths.add(f"{command} {(action.option_strings or [action.dest])[-1]}")
    assert paths - known == set()


@pytest.mark.parametrize("row", WRITERS)
def test_a_folder_full_of_her_files_is_unchanged(row, given, tmp_path, request):
    hers, here = plant(tmp_path / "hers", *NAMES), tmp_path / "here"
    here.mkdir()
    places, before = {**given, "hers": hers}, contents(hers)
    if "{toy}" in WRITERS[row]:
        places |= {name: request.getfixturevalue(name) for name in ("toy", "accents")}
    words = (word.format(**places) for word in WRITERS[row].split())
    result = cli(*words, cwd=here, env={"ARENA_CACHE": str(hers)} if row == "clean" else None)
    assert (contents(hers), contents(here)) == (before, {})
    assert result.status == (0 if row == "clean" else 2)
    assert str(hers) in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("row", "name"),
    [
        *(("run --out", name) for name in ("items.jsonl", "run.json.part", "trials.jsonl")),
        *(("run --resume", name) for name in ("items.jsonl", "run.json")),
        *((row, "items.jsonl") for row in ("merge --out", "rescore --out")),
        *(("report --out", n) for n in ("router.js", "data", "data/index.js", "data/cell-0.js")),
        ("report --out", ".arena-report.json"),
    ],
)
def test_one_file_of_hers_is_enough(row, name, given, tmp_path):
    before = contents(plant(tmp_path, name))
    result = cli(*(word.format(**given, hers=tmp_path) for word in WRITERS[row].split()))
    assert (result.status, contents(tmp_path)) == (2, before)


def test_a_run_killed_at_its_start_can_begin_again(given, tmp_path):
    (tmp_path / "items.jsonl").write_bytes((given["run"] / "items.jsonl").read_bytes()[:90])
    (tmp_path / "run.json.part").write_bytes((given["run"] / "run.json").read_bytes()[:90])
    (tmp_path / "trials.jsonl").touch()
    plant(tmp_path, ".arena-0123456789abcdef.part")
    assert cli("run", "-f", "baseline", "-a", given["arena"], "--out", tmp_path).status == 0
    assert contents(tmp_path).keys() == contents(given["run"]).keys()


def test_resume_keeps_her_scorecard_and_junit_cannot_take_a_runs_file(given, tmp_path):
    folder = shutil.copytree(given["run"], tmp_path / "run")
    plan = ("run", "-f", "baseline", "-a", given["arena"], "--out")
    for _ in range(2):
        assert cli(*plan, folder, "--resume", "--junit", folder / "junit.xml").status == 0
    before = contents(plant(folder, "scorecard.md"))
    assert (cli(*plan, folder, "--resume").status, contents(folder)) == (2, before)
    result = cli(*plan, tmp_path / "new", "--junit", tmp_path / "new/trials.jsonl")
    assert (result.status, (tmp_path / "new").exists()) == (2, False)


@pytest.mark.parametrize("command", ["report", "chart"])
def test_a_second_output_drops_our_stale_files_and_keeps_hers(command, given, tmp_path):
    out, fresh = plant(tmp_path / "out", "notes.txt", "data/cell-99.js"), tmp_path / "fresh"
    shutil.copytree(out, fresh)
    assert cli(command, RELEASED / "run", "--out", out).status == 0
    for folder in (out, fresh):
        assert cli(command, given["run"], "--out", folder).status == 0
    assert contents(out) == contents(fresh)
    with open(next(out.rglob("*tokens.svg")), "a") as edited:
        edited.write("<!-- Mine now. -->")
    before = contents(out)
    assert (cli(command, given["run"], "--out", out).status, contents(out)) == (2, before)


@pytest.mark.parametrize("command", ["report", "chart"])
def test_output_with_no_marker_is_known_by_its_content(command, given, tmp_path):
    cli(command, RELEASED / "run", "--out", tmp_path)
    next(tmp_path.glob(".arena-*.json")).unlink()
    assert cli(command, given["run"], "--out", tmp_path).status == 0
    assert not (tmp_path / "data/cell-1.js").exists()


def test_a_link_is_followed_only_to_our_own(given, tmp_path):
    kept = Path(shutil.copy(RELEASED / "snapshot.json", tmp_path))
    kept.chmod(0o640)
    (link := tmp_path / "link").symlink_to(kept)
    assert cli("snapshot", given["run"], "--out", link).status == 0
    assert (link.is_symlink(), kept.stat().st_mode & 0o777) == (True, 0o640)
    assert kept.read_text() == cli("snapshot", given["run"]).stdout
    before = contents(plant(tmp_path, kept.name))
    assert (cli("snapshot", given["run"], "--out", link).status, contents(tmp_path)) == (2, before)
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "data").symlink_to("elsewhere")
    assert cli("report", given["run"], "--out", tmp_path).status == 2


def test_pipes_and_standard_output_are_written_to(given, tmp_path):
    text = cli("snapshot", given["run"]).stdout
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        assert cli("snapshot", given["run"], "--out", pipe).status == 0
        assert (reader.read(), pipe.is_fifo()) == (text, True)
    with open(tmp_path / "log", "a") as log:
        print("Earlier.", file=log, flush=True)
        command = [*ARENA, "snapshot", given["run"], "--out", "/dev/stdout"]
        subprocess.run(command, stdout=log, env=environment(), check=True)
    assert (tmp_path / "log").read_text() == f"Earlier.\n{text}"


@pytest.mark.parametrize("renames", range(4))
def test_an_interrupted_folder_can_be_written_again(renames, tmp_path, monkeypatch):
    kind, move = outputs.FolderKind("a set", ".list", lambda _: False), outputs._move
    outputs.replace_folder(tmp_path, {"a": "1", "stale": "1"}, kind)
    left = iter(range(renames))
    monkeypatch.setattr(outputs, "_move", lambda *paths: (next(left), move(*paths)))
    with pytest.raises((StopIteration, RuntimeError)):
        outputs.replace_folder(tmp_path, {"a": "2", "b": "2"}, kind)
    monkeypatch.undo()
    outputs.replace_folder(tmp_path, {"a": "3"}, kind)
    assert contents(tmp_path).keys() == {"a", ".list"}


def test_a_stale_file_that_she_edited_stays_hers(tmp_path):
    kind = outputs.FolderKind("a set", ".list", lambda _: True)
    outputs.replace_folder(tmp_path, {"a": "1"}, kind)
    plant(tmp_path, "a")
    outputs.replace_folder(tmp_path, {"b": "1"}, kind)
    with pytest.raises(UsageError, match="move it"):
        outputs.replace_folder(tmp_path, {"a": "2"}, kind)


def test_refresh_keeps_requirements_that_she_wrote(toy):  # noqa: F811
    (toy / "requirements.txt").write_text("# The application's own.\ntoy==1.0\nrequests>=2\n")
    before = contents(toy)
    assert (cli("refresh", toy, "--lock-only").status, contents(toy)) == (2, before)
