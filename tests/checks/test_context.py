import pytest

from arena.history.events import FirstText, LegStarted, ModelReply
from arena.scenario.items import ToolSpec
from arena.scenario.script import Step
from arena.wire.conversation import Usage
from tests.checks.histories import judged, ran, request
from tests.support import write_adapter, write_arena

TOOLS, FIND = (ToolSpec("find", "", {}, ""),), {"find": {}}


def test_history_sound_measures_what_was_kept():
    last = request(3, "K2")
    events = [request(1, "Go."), *ran("K1"), request(2, "Go.", "K1"), *ran("K2", 2), last]
    found = judged({"type": "history_sound", "measure": "turns"}, events, tools=TOOLS)
    measures = {"turns": 2, "last_request_bytes": last.size, "results_kept": 0.5, "input_kept": 0}
    assert found.measures == measures


def test_tools_offered():
    check = {"type": "tools_offered"}
    assert judged(check, [request(1, tools=FIND)], tools=TOOLS).verdict == "pass"
    assert judged(check, [request(1, system="def find()")], tools=TOOLS).verdict == "pass"
    assert judged(check, [request(1, tools={"other": {}})], tools=TOOLS).verdict == "fail"


def test_prefix_stable_prices_the_repeated_share():
    check = {"type": "prefix_stable"}
    # "system: Be brief.\nuser: Go." is 27 characters, and the second request adds as many.
    events = [request(1, "Go."), request(2, "Go.", "x" * 20)]
    events += [ModelReply(n, n, 200, usage=Usage(100 * n)) for n in (1, 2)]
    found = judged(check, events)
    assert found.verdict == "pass"
    assert found.measures == {"prefix_share": 0.5, "billed_prompt_tokens": 210}
    clock = [request(n, "Go.", system=f"Be brief. It is 9:0{n}.") for n in (1, 2)]
    assert "the prefix changed between requests 1 and 2" in judged(check, clock).reason
    side = [events[0], request(2, "Go.", system="Write a title."), request(3, "Go.", "K1")]
    assert judged(check, side).verdict == "pass"


def test_hidden_calls_are_counted_and_a_repeat_fails():
    def second(text):
        events = [request(1, "Go."), ModelReply(1, 1, 200, step=1), request(2, text)]
        return judged({"type": "hidden_calls"}, events)

    assert (second("Title?").verdict, second("Title?").measures) == ("pass", {"hidden_calls": 1})
    assert second("Go.").reason == "request 2 repeats request 1 exactly"


def test_overlap():
    check = {"type": "overlap", "calls": 2}
    assert judged(check, [*ran("", 1, 0, 4), *ran("", 2, 1, 5)]).measures == {"calls_at_once": 2}
    assert judged(check, [*ran("", 1, 0, 4), *ran("", 2, 5, 9)]).measures == {"calls_at_once": 1}
    assert judged(check, ran("")).reason == "1 calls ran, not 2"


@pytest.mark.parametrize(
    ("times", "verdict", "measures"),
    [
        ([120], "pass", {"first_token_ms": 20}),
        ([400], "fail", {"first_token_ms": 300}),
        ([], "fail", {}),
    ],
)
def test_text_streamed(times, verdict, measures):
    body = "\n\n".join(f'data: "{piece}"' for piece in ("", "ab", "cd", "ef", "stop"))
    reply = ModelReply(0, 1, 200, body, streamed=True, step=1, text="abcdef")
    events = [LegStarted(0, 1, "start"), request(1, "Go."), reply, *map(FirstText, times)]
    scripts = {"main": (Step("abcdef", chunk_seconds=0.1),)}
    found = judged({"type": "text_streamed"}, events, scripts=scripts)
    assert (found.verdict, found.measures) == (verdict, measures)


FLAWED = """
import json, urllib.request
KEPT = []

def run(task):
    if task.input == "leak":
        KEPT.append(b"x" * 1_000_000)
    system = f"{task.system_prompt} {hash('seed')}"
    messages = [{"role": "system", "content": system}, {"role": "user", "content": task.input}]
    body = json.dumps({"model": "m", "messages": messages}).encode()
    urllib.request.urlopen(task.model.base_url + "/chat/completions", body).close()
    return Answer("Done.")
"""


def test_reruns_find_a_leak_and_a_prompt_that_depends_on_the_hash_seed(run, tmp_path):
    memory, alike = {"type": "memory_flat", "max_bytes": 4_000_000}, {"type": "reruns_alike"}
    rows = {
        "leak": (memory, {"times": 39}),
        "flat": (memory, {"times": 39}),
        "late": (memory, {"times": 39, "seconds": 1e-9}),
        "same": (alike, {}),
        "unrelated": (alike, {"process": "unrelated"}),
    }
    items = [
        {"id": name, "input": name, "answer": "Done.", "checks": [check], "reruns": reruns}
        for name, (check, reruns) in rows.items()
    ]
    arena = write_arena(tmp_path / "reruns", items, config="")
    trials = run("-f", write_adapter(tmp_path / "flawed", FLAWED), "-a", arena).by_item
    assert {name: trial["verdict"] for name, trial in trials.items()} == {
        "leak": "fail",
        "flat": "pass",
        "late": "unsupported",
        "same": "pass",
        "unrelated": "fail",
    }
    assert trials["leak"]["measures"]["growth_bytes_per_run"] == pytest.approx(1e6, rel=0.2)
    assert "the prefix changed" in trials["unrelated"]["reason"]
