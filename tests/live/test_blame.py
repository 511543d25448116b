"""A wrong set-up or a cut stream is no framework's failure, and a result names what really ran."""

import json

import pytest

from arena.report.trial_commands import trial_commands
from arena.run.folder import RunFolder
from arena.wire import CODECS
from tests.live.provider import KEY, Answer, looks_up, refuses, says
from tests.live.test_budget import PRICES, spent
from tests.live.test_proxy import probe
from tests.support import LOOKUP_ITEM, cli, write_arena

STREAM = "text/event-stream"


def is_ours(seen):
    return b"Reply with the word OK." in seen.body


@pytest.mark.parametrize("wire", CODECS)
def test_a_400_that_anyone_would_get_stops_the_run(live, provider, tmp_path, wire):
    server = provider(lambda seen: refuses(400, "No function tools while reasoning."))
    result = live(server, "--wire", wire, "--repeats", "5", "-j", "1")
    assert (result.status, result.only["verdict"], len(server.seen)) == (2, "error", 2)
    assert "set-up" in result.stderr and "while reasoning" in result.stderr
    assert (
        CODECS[wire]
        .decode_request(json.loads((ours := server.seen[1]).body), {}, path=ours.route)
        .tools
    )
    published = cli("publish", result.folder, cwd=tmp_path)
    assert published.status == 2 and "set-up" in published.stderr


def test_a_key_that_lapses_is_no_failure_and_the_mended_run_is_published(live, provider, tmp_path):
    def lapses(seen):
        return refuses(400, "API key not valid.") if len(server.seen) in (3, 4) else looks_up(seen)

    server, options = provider(lapses), ("--repeats", "3", "-j", "1")
    result = live(server, *options)
    assert (result.status, [each["verdict"] for each in result.trials]) == (2, ["pass", "error"])
    live(server, *options, "--resume")
    assert cli("publish", result.folder, cwd=tmp_path).status == 0


def test_a_temperature_that_the_arena_sets_is_part_of_the_set_up(live, provider, tmp_path):
    def refuses_it(seen):
        return refuses(400, "Unsupported.") if b"temperature" in seen.body else looks_up(seen)

    items = [LOOKUP_ITEM, LOOKUP_ITEM | {"id": "cold", "temperature": 0}]
    result = live(provider(refuses_it), "-a", write_arena(tmp_path / "cold", items), "-j", "1")
    assert [each["verdict"] for each in result.trials] == ["pass", "error"]
    assert "temperature 0" in result.stderr
    assert cli("publish", result.folder, cwd=tmp_path).status == 2


def test_a_400_of_the_frameworks_own_making_stays_its_failure(live, provider):
    server = provider(lambda seen: says(seen, "OK") if is_ours(seen) else refuses(400, "Bad id."))
    result = live(server, "--repeats", "3")
    assert [each["verdict"] for each in result.trials] == ["fail"] * 3
    assert "the provider refuses: Bad id." in result.trials[0]["reason"]
    assert (sum(map(is_ours, server.seen)), spent(result)["tokens"]) == (1, 400)


def test_a_400_whose_cause_cannot_be_learnt_is_an_error(live, provider):
    result = live(provider(lambda seen: refuses(503 if is_ours(seen) else 400, "No.")))
    assert (result.status, result.only["verdict"]) == (3, "error")


@pytest.mark.parametrize("wire", CODECS)
def test_a_stream_with_no_closing_event_is_an_error(live, provider, wire):
    def stops_short(seen):
        whole = says(seen, "I found nothing at all.")
        return Answer(whole.parts[: len(whole.parts) // 2], kind=whole.kind)

    trial = live(provider(stops_short), "--stream", "--wire", wire).only
    assert trial["verdict"] == "error" and "no closing event" in trial["reason"]


@pytest.mark.parametrize(("asks", "verdict"), [(1, "error"), (2, "pass")])
def test_half_an_answer_is_an_error_unless_it_asked_again(live, provider, tmp_path, asks, verdict):
    half = b'data: {"choices":[{"delta":{"content":"Hi"}}]}\n\n'
    answers = iter([[half], [half, b"data: [DONE]\n\n"]])
    server = provider(lambda seen: Answer(next(answers), kind=STREAM))
    item = {
        "id": "hi",
        "input": "Hi",
        "answer": "Hi",
        "checks": [{"type": "contains", "value": "Hi"}],
    }
    arena = write_arena(tmp_path / "hi", [item], config="")
    source = f"[ask(PLAIN).read() for _ in range({asks})]; found = 'Hi'"
    assert live(server, "-a", arena, *probe(source)).only["verdict"] == verdict


@pytest.mark.parametrize(
    "options", [(), *(("--stream", "--wire", wire) for wire in CODECS if wire != "bedrock")]
)
def test_publish_names_the_model_that_answered(live, provider, tmp_path, options):
    def another(seen):
        answer = looks_up(seen)
        answer.parts = [part.replace(b'"famous"', b'"tiny-1b"') for part in answer.parts]
        return answer

    cli("publish", live(provider(another), "--model", "famous", *options).folder, cwd=tmp_path)
    (folder,) = (tmp_path / "results").glob("*-tiny-1b")
    page = (folder / "scorecard.md").read_text().replace("\\", "")
    assert "Model: tiny-1b (asked for as famous)" in page


def test_publish_names_a_model_that_the_agent_chose(live, provider, tmp_path):
    result = live(provider(), "--model", "famous", *probe("found = ask(PLAIN).status"))
    cli("publish", result.folder, cwd=tmp_path)
    assert list((tmp_path / "results").glob("*-gpt-4o-mini"))


def test_run_it_again_reaches_the_same_model_with_the_same_key(live, provider, tmp_path):
    (prices := tmp_path / "prices.toml").write_text(PRICES)
    server, own = provider(), {"OWN_KEY": KEY}
    options = (
        "--model",
        "house",
        "--prices",
        prices,
        "--max-cost",
        "1",
        "--api-key-env",
        "OWN_KEY",
    )
    result = live(server, *options, env=own)
    _, command, whole = trial_commands(RunFolder.open(result.folder), result.only, False)[0]
    assert not whole
    assert f"--model house --base-url {server.url} --api-key-env OWN_KEY" in command
    assert "--prices PATH/TO/prices.toml --max-cost 1" in command and KEY not in command
