"""What `run` prints as it goes and at its end, and what `choose` prints."""

import json
import os
import pty
import re
import shutil
import subprocess

import pytest

from arena.cli import COMMANDS
from arena.report.guarantee_table import guarantee_table
from arena.report.shipped import shipped_results
from arena.report.terminal import Screen
from tests.support import ARENA, ROOT, agent, cli, environment, paste

pytestmark = pytest.mark.xdist_group("terminal")
APPROVALS = ("-a", "human_in_the_loop", "--tag", "refused-never-runs")


def fits(text, width=100):
    lines = text.splitlines()
    return len(lines) <= 40 and max(map(len, lines)) <= width


def chosen(*arguments, **options):
    return json.loads(cli("choose", *arguments, "--format", "json", **options).stdout)


@pytest.fixture(scope="module")
def denied(tmp_path_factory):
    out = tmp_path_factory.mktemp("a long name, " * 3) / "run"
    subjects = ("-f", "baseline", "--agent", agent("ignore-denial"))
    result = cli("run", *subjects, *APPROVALS, "--out", out)
    result.folder = out
    return result


def test_a_run_ends_on_guarantees_surprises_findings_and_commands(denied):
    parts = ("Guarantees", "Not as expected", "with call-refused-ran", "Worst known", "50 of 50")
    places = [denied.stdout.index(each) for each in parts]
    assert places == sorted(places)
    assert re.search(r"^baseline \S+ +no +yes +no .*\nagent +no ", denied.stdout, re.MULTILINE)
    assert fits(denied.stdout)
    assert "\x1b" not in denied.stdout
    assert "A setting turns 2 of the noes to yes" in denied.stdout
    shown = paste(denied.stdout.partition("To see why one failed:")[2])
    assert "Findings: call-refused-ran" in shown.stdout


def test_progress_tells_the_first_harm_and_each_subjects_own_counts(denied):
    assert re.search(r"^agent on [\w-]+: .* ran after the approver said no", denied.stderr, re.M)
    assert re.search(r"^finished baseline \S+: 22 passed, 3 failed$", denied.stderr, re.M)


@pytest.mark.parametrize("columns", [60, 80])
def test_it_fits_a_narrow_terminal(denied, tmp_path, columns):
    result = cli(
        "rescore", denied.folder, "--out", "r", env={"COLUMNS": str(columns)}, cwd=tmp_path
    )
    assert fits(result.stdout.partition("\nVerdicts that changed")[0], columns)


def test_many_causes_fit_and_those_left_out_are_counted(denied, tmp_path):
    folder = shutil.copytree(denied.folder, tmp_path / "run")
    errors = [
        each | {"verdict": "error", "findings": [], "reason": f"cause {number} " * 90}
        for number, each in enumerate(denied.trials)
    ]
    (folder / "trials.jsonl").write_text("".join(json.dumps(each) + "\n" for each in errors))
    result = cli("merge", folder, "--out", "merged", cwd=tmp_path)
    assert fits(result.stdout)
    assert f"and {50 - result.stdout.count('error in 1 of')} more; see --details" in result.stdout


@pytest.mark.parametrize("width", [60, 80, 100])
@pytest.mark.parametrize("room", [12, 25, 40])
def test_the_whole_table_gives_way_to_the_room_that_it_has(width, room):
    lines = guarantee_table(shipped_results(), Screen(width), room)
    assert len(lines) <= room
    assert max(map(len, lines)) <= width
    rows = sum(
        any(line.startswith(c.label) for line in lines) for c in shipped_results().contenders
    )
    assert rows == 16 or f"... and {16 - rows} more" in lines


def on_a_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    env = environment({"TERM": "xterm", "NO_COLOR": "", "COLUMNS": "100"} | variables)
    with subprocess.Popen([*ARENA, *arguments], stdout=theirs, env=env), open(ours, "rb", 0) as out:
        os.close(theirs)
        data = b""
        with pytest.raises(OSError):  # That is how a terminal says that it has ended.
            while chunk := out.read(65536):
                data += chunk
    return data.decode().replace("\r\n", "\n")


def test_colour_only_repeats_the_words_and_honours_no_color():
    coloured, plain = on_a_terminal("choose"), on_a_terminal("choose", NO_COLOR="1")
    assert "\x1b[31mno" in coloured
    assert re.sub(r"\x1b\[\d+m", "", coloured) == plain == cli("choose").stdout


def test_a_reader_that_stops_reading_does_not_end_the_run(tmp_path, small_arena):
    command = [*ARENA, "run", "-f", "baseline", "-a", small_arena, "--out", tmp_path / "run"]
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=environment(), **merged) as process:
        assert process.stdout.readline().startswith(b"Running")
        process.stdout.close()
    assert json.loads((tmp_path / "run/scorecard.json").read_text())["rows"][0]["passed"] == 1


def test_help_groups_every_command_by_the_job():
    text = cli("--help").stdout
    assert re.search(r"Check an upgrade\n  diff ", text)
    assert re.findall(r"^  (\w+) ", text, re.MULTILINE) == list(COMMANDS)


def test_choose_answers_with_nothing_installed(tmp_path):
    needs = ("--need", "approval-race,once-with-key")
    place = {"cwd": tmp_path, "env": {"ARENA_CACHE": str(tmp_path / "cache")}}
    found, text = chosen(*needs, **place), cli("choose", *needs, **place).stdout
    assert list(tmp_path.iterdir()) == []
    assert len(found["qualify"]) + len(found["rejected"]) == 16
    baseline = next(each for each in found["qualify"] if each["framework"] == "baseline")
    assert [each["id"] for each in baseline["settings"]] == ["lock", "save-intent"]
    assert f"on {found['measured']}" in " ".join(text.split())
    assert max(map(len, text.splitlines())) <= 100
    qualifying, _, others = text.partition("Do not qualify")
    for rows, part in ((found["qualify"], qualifying), (found["rejected"], others)):
        assert all(f"  {each['framework']} {each['version']}" in part for each in rows)


def test_choose_names_a_need_that_it_does_not_know():
    result = cli("choose", "--need", "aproval-race")
    assert (result.status, "did you mean 'approval-race'?" in result.stderr) == (2, True)


def test_a_part_of_a_run_earns_only_what_it_measured(denied):
    found = chosen(denied.folder, "--need", "approval-twice")
    assert [each["framework"] for each in found["qualify"]] == ["agent", "baseline"]
    assert chosen(denied.folder, "--need", "refused-never-runs")["qualify"] == []
    assert chosen(denied.folder, "--need", "approval-twice,once-with-key")["qualify"] == []
    assert "--tag once-with-key" in cli("choose", denied.folder, "--need", "once-with-key").stdout


def test_an_edited_copy_of_a_bundled_arena_earns_nothing_by_what_was_edited(run, tmp_path):
    copy = shutil.copytree(ROOT / "arenas/human_in_the_loop", tmp_path / "human_in_the_loop")
    dataset = copy / "dataset.jsonl"
    dataset.write_text(dataset.read_text().replace('"race"', '"same_process"'))
    result = run("-f", "baseline", "-a", copy, "--item", "approved-at-once,approved-twice")
    assert {each["verdict"] for each in result.trials} == {"pass"}
    answers = chosen(result.folder)["qualify"][0]["guarantees"]
    assert answers["approval-race"]["status"] == "not measured"
    assert answers["approval-twice"]["status"] == "yes"
