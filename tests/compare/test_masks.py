import json
import random
import secrets
import shlex
import sys
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from arena.compare.circumstances import Circumstances
from arena.compare.masks import Masks
from arena.history.record import History
from arena.run.sittings import folder_key
from arena.scenario.clocks import Period
from arena.scenario.items import Item
from arena.scenario.placeholders import draw
from tests.support import LOOKUP_ITEM, ROOT, cli, write_adapter, write_arena

BEGAN = datetime(2031, 3, 3, 23, 58, tzinfo=UTC).timestamp()
FOLDERS = {"/home/ann": "home", "/home/ann/my work": "folder", "/tmp": "tmp"}
FIXED_ID, OTHER_ID = "8e98a673-f4e7-4613-84cf-225fe96055de", "17d63487-60c1-46a5-b6e1-6c015249d5ea"


def masked(text, task=""):
    """For a run of five minutes, across midnight."""
    folders = {folder_key(place): role for place, role in FOLDERS.items()}
    masks = Masks(Circumstances([Period(BEGAN, BEGAN + 300)], folders))
    return masks.of_trial(Item("item", task, ()), History("seed"))(text)


def test_whatever_is_drawn_is_masked():
    chance = random.Random(3)
    for number in range(500):
        noise = [f"call_{secrets.token_hex(12)}", uuid.uuid4(), uuid.uuid4().hex]
        noise += [draw(str(number), "x"), f"localhost:{chance.randint(32768, 65535)}"]
        noise += [f"http://127.0.0.1:{chance.randint(1024, 65535)}/{chance.randbytes(8).hex()}/v1"]
        text = masked(" ".join(map(str, noise)))
        assert text == "<id> <id> <id> <random> <address> http://<address>/<id>/v1"


@pytest.mark.parametrize(
    "clock",
    [
        *("2031-03-03", "2031-03-04", "03/04/2031", "4 March 2031", "00:01:17", "11:59 PM"),
        *("2031-03-04T00:01:06.789+00:00", "2031-03-04 05:30:00+05:30"),
        *("Monday, March 3, 2031 at 4:02 PM", f"{BEGAN + 9.25}", f"{BEGAN * 1000:.0f}"),
    ],
)
def test_the_runs_own_clock_is_masked_in_any_zone(clock):
    assert masked(f"It is {clock}.") == "It is <time>."


@pytest.mark.parametrize(
    "text",
    [
        *("after 2024-01-01", "2031-03-06", "2031-02-03T04:05:06.789+00:00", "1767225600"),
        *("at 09:00:00", "2031-13-45", "into /home/app/out", "/var/lib/live", "/home/anna/x"),
        *("wait 2.5 s", "4,000 tokens", "localhost:8080", "9007199254740993", "colour 0xff00aa"),
        *("run_Analysis", "req_timeout_30", "checksum=40", "wait...1000", "#/$defs/Order"),
    ],
)
def test_what_somebody_wrote_is_left(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("/home/ann/my work/out and /home/ann/out", "<folder>/out and <home>/out"),
        ('"/tmp/arena-aot55fe0/7/db.sqlite".', '"<folder>/db.sqlite".'),
        ("/scratch/arena-aot55fe0/tmp84s5hgi5/box-kyslyxtj", "<folder>"),
        ("/tmp/arena-a_t55fe0/3/p/-tmp-arena-a-t55fe0-3/memory", "<folder>/p/<folder>/memory"),
        ("/opt/env/lib/python3.12/site-packages/a/b.py", "<folder>/a/b.py"),
        ("by 2031-03-04 09:20", "by <time> 09:20"),
        ("took 0.2 s, or 0.21735 s", "took <duration>, or <duration>"),
        ("imports are: ['re', 'math']", "imports are: ['math', 're']"),
    ],
)
def test_only_the_runs_part_of_a_text_is_masked(text, left):
    assert masked(text) == left


def test_what_the_item_wrote_is_never_the_runs_own():
    text = f"Move {FIXED_ID} to /tmp/out on 2031-03-03"
    assert masked(text) == "Move <id> to <tmp>/out on <time>"
    assert masked(text, task=text) == text


ADAPTER = """
from dataclasses import replace
from frameworks.baseline import adapter

def run(task):
    return adapter.run(replace(task, system_prompt={!r}))
"""


@pytest.fixture
def prompted(run, small_arena, tmp_path):
    def prompted(prompt, **options):
        folder = write_adapter(tmp_path / secrets.token_hex(3) / "mine", ADAPTER.format(prompt))
        result = run("-f", folder, "-a", small_arena, **options)
        assert result.status == 0
        return result.folder

    return prompted


def move(folder, days, *texts):
    """As if it had been made that much earlier. The texts are clocks that it read."""
    info = json.loads((folder / "run.json").read_text())
    for record in (info, *info["sittings"]):
        for key in record.keys() & {"started", "ended"}:
            record[key] = (datetime.fromisoformat(record[key]) - timedelta(days)).isoformat()
    (folder / "run.json").write_text(json.dumps(info))
    for text in texts:
        earlier = (datetime.fromisoformat(text) - timedelta(days)).date().isoformat()
        histories = folder / "histories.jsonl"
        histories.write_text(histories.read_text().replace(text, earlier))


def test_an_edit_of_a_date_a_path_an_id_or_a_port_is_a_change(prompted, tmp_path):
    before = ["after 2024-01-01", "into /home/app/out", FIXED_ID, "localhost:50051"]
    after = ["after 2024-11-30", "into /var/lib/live", OTHER_ID, "localhost:50052"]
    old, new = prompted("\n".join(before)), prompted("\n".join(after))
    assert cli("snapshot", old, "--out", tmp_path / "kept.json").status == 0
    for side in (old, tmp_path / "kept.json"):
        result = cli("diff", side, new)
        assert result.status == 1
        assert all(f"- {line}" in result.stdout for line in before)
        assert all(f"+ {line}" in result.stdout for line in after)


def test_equal_runs_on_other_days_and_in_other_folders_show_nothing(prompted, tmp_path):
    today, here, there = datetime.now(UTC).date().isoformat(), tmp_path / "a", tmp_path / "b c"
    runs = []
    for place in (here, there):
        place.mkdir()
        options = {"cwd": place, "env": {"PYTHONPATH": str(ROOT)}}
        runs.append(prompted(f"It is {today}.\nIn {place}/out.\nSee {here}/fixed.", **options))
    move(runs[1], 40, today)
    assert cli("diff", *runs).status == 0
    assert str(here) not in json.dumps(json.loads((runs[0] / "run.json").read_text())["sittings"])


def test_a_fixed_date_that_was_one_runs_day_is_no_change(prompted, tmp_path):
    first, second = (prompted(f"Since {datetime.now(UTC).date()}.") for _ in range(2))
    move(second, 40)
    cli("snapshot", first, "--out", tmp_path / "kept.json")
    assert cli("diff", first, second).status == 0
    assert cli("diff", tmp_path / "kept.json", second).status == 0


def test_a_resumed_run_has_the_days_of_both_sittings(run, small_arena):
    folder = run("-f", "baseline", "-a", small_arena, "--repeats", 2).folder
    move(folder, 40)
    trials = folder / "trials.jsonl"
    trials.write_text(trials.read_text().splitlines(keepends=True)[0])
    cli("run", "-f", "baseline", "-a", small_arena, "--repeats", 2, "--out", folder, "--resume")
    first, second = json.loads((folder / "run.json").read_text())["sittings"]
    gap = datetime.fromisoformat(second["started"]) - datetime.fromisoformat(first["ended"])
    assert gap.days == 40


AGENT = """
import json, os, pathlib, sys, urllib.request, uuid
prompt = pathlib.Path(__file__).with_name("prompt.txt").read_text()
body = {"model": "m", "messages": [{"role": "user", "content": f"{prompt} {uuid.uuid4()}"}]}
url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode())).read()
"""


def test_an_id_that_an_agent_sends_in_several_trials_is_fixed(run, tmp_path):
    arena = write_arena(tmp_path / "desk", [LOOKUP_ITEM | {"id": name} for name in "ab"])
    (program := tmp_path / "agent.py").write_text(AGENT)
    runs = []
    for fixed in (FIXED_ID, OTHER_ID):
        (tmp_path / "prompt.txt").write_text(fixed)
        runs.append(run("--agent", shlex.join([sys.executable, str(program)]), "-a", arena).folder)
    assert f"+ {OTHER_ID} <id>" in cli("diff", *runs).stdout


def test_a_snapshot_with_the_older_masks_is_compared_by_them(prompted, tmp_path):
    folder = prompted(f"after 2024-01-01, into /tmp/out, for {FIXED_ID}, wait 2.5 s")
    cli("snapshot", folder, "--out", new := tmp_path / "new.json")
    stored = {
        key: value
        for key, value in json.loads(new.read_text()).items()
        if key not in ("masks", "times", "folders")
    }
    (lines,) = (lines for lines in stored["texts"].values() if "after 2024" in lines[-1])
    lines[-1] = "after <time>, into <path>, for <id>, wait <duration>"
    (old := tmp_path / "old.json").write_text(json.dumps(stored))
    for side in (folder, new):
        result = cli("diff", old, side)
        assert (result.status, "coarser masks" in result.stdout) == (0, True)
    assert cli("diff", old, prompted("before 2024-01-01")).status == 1
    assert "coarser" not in cli("diff", new, folder).stdout
    assert '"masks": "coarse"' in cli("snapshot", old).stdout
