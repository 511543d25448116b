"""What passes between a framework and a provider, and who is blamed when it goes wrong."""

import json
import shlex
import shutil
import ssl
import subprocess
import sys
import threading
import zlib

import pytest

from arena.model.prices import default_models, load_prices
from arena.wire import CODECS
from arena.wire.conversation import Call
from tests.live.provider import KEY, Answer, looks_up, refuses, says
from tests.support import LOOKUP_ITEM, LOOKUP_TOOL, agent, shared, wait_until, write_arena
from tests.wire.samples import FLAT_WIRES

ASK = """
import http.client, json, os, pathlib, sys, urllib.parse
task = json.load(sys.stdin)
url = urllib.parse.urlsplit(task["model"]["base_url"])
def ask(body, path="/v1/chat/completions", root=url.path.removesuffix("/v1")):
    connection = http.client.HTTPConnection(url.netloc)
    connection.request("POST", root + path, body, {"x-own": "kept"})
    return connection.getresponse()
PLAIN = json.dumps({"model": "gpt-4o-mini", "messages": [{"role": "user", "content": "Hi"}]})
"""


def probe(source):
    """An agent that answers with what it saw of the endpoint, as `found`."""
    program = f"{ASK}{source}\nprint(json.dumps({{'answer': json.dumps(found)}}))"
    return "--agent", shlex.join([sys.executable, "-S", "-c", program])


@pytest.mark.parametrize("stream", [(), ("--stream",)])
def test_every_wire_is_forwarded_recorded_and_priced(live, provider, stream):
    server, model = provider(), default_models()["chat"]
    price = load_prices()[model]
    result = live(server, "--wire", "all", "--model", model, *stream)
    assert result.status == 0, result.stdout
    assert sorted(trial["wire"] for trial in result.trials) == sorted(CODECS)
    recorded = []
    for trial in result.trials:
        tokens = (trial["prompt_tokens"], trial["cached_tokens"], trial["completion_tokens"])
        assert (trial["verdict"], tokens) == ("pass", (600, 400, 200))
        assert trial["cost"] == pytest.approx(
            (200 * price.input + 400 * price.cached_input + 200 * price.output) / 1e6
        )
        recorded += [event["body"].encode() for event in result.events(trial, "model_request")]
    assert sorted(recorded) == sorted(seen.body for seen in server.seen)
    keys = {
        (s.wire, *pair)
        for s in server.seen
        for pair in s.headers.items()
        if "key" in str(pair) or KEY in pair[1]
    }
    assert keys == {
        *((wire, "authorization", f"Bearer {KEY}") for wire in ("chat", "responses", "bedrock")),
        ("messages", "x-api-key", KEY),
        ("gemini", "x-goog-api-key", KEY),
    }


def test_a_429_reaches_the_framework_and_is_not_retried_for_it(live, provider):
    refusal = refuses(429, "Slow down.", retry_after="7")
    server = provider(lambda seen: refusal)
    source = "r = ask(PLAIN); found = [r.status, r.getheader('retry-after'), r.read().decode()]"
    trial = live(server, *probe(source)).only
    assert json.loads(trial["answer"]) == [429, "7", refusal.parts[0].decode()]
    assert [seen.headers["x-own"] for seen in server.seen] == ["kept"]
    assert trial["verdict"] == "error"
    assert "HTTP 429: Slow down." in trial["reason"]


def test_a_framework_that_retries_a_429_passes(live, provider):
    faults = [refuses(429, "Slow down.", retry_after="0")]
    server = provider(lambda seen: faults.pop() if faults else looks_up(seen))
    trial = live(server, "--profile", "tuned").only
    assert (trial["verdict"], trial["outcome"], len(server.seen)) == ("pass", "recovered", 3)


def test_a_stream_is_passed_on_before_it_ends(live, provider, tmp_path):
    mark = tmp_path / "first-line-arrived"

    def parts():
        yield b'data: {"choices":[{"delta":{"content":"Hi"}}]}\n\n'
        wait_until(mark.exists)
        yield b"data: [DONE]\n\n"

    server = provider(lambda seen: Answer(parts(), kind="text/event-stream"))
    source = f"r = ask(PLAIN); r.readline(); open({str(mark)!r}, 'w'); found = r.read().decode()"
    assert json.loads(live(server, *probe(source)).only["answer"]) == "\ndata: [DONE]\n\n"


@pytest.mark.parametrize("wire", FLAT_WIRES)
def test_real_replies_pass_byte_for_byte(live, provider, tmp_path, wire):
    folder, replies, requests = shared("data/llama-server-replies"), [], []
    for path in sorted(folder.glob("*.meta.json")):
        meta, name = json.loads(path.read_text()), path.name.removesuffix(".meta.json")
        if meta["path"] == CODECS[wire].path:
            (body,) = [*folder.glob(f"{name}.json"), *folder.glob(f"{name}.sse")]
            data, kind = body.read_bytes(), meta["headers"]["content-type"]
            pieces = [data[at : at + 97] for at in range(0, len(data), 97)]
            replies.append(Answer(pieces, meta["status"], kind=kind))
            requests.append((meta["path"], name))
    queue = iter(replies)
    source = (
        f"replies = (ask(PLAIN, path) for path, _ in {requests!r})\n"
        "import zlib; found = [[r.status, zlib.crc32(r.read())] for r in replies]"
    )
    arena = write_arena(tmp_path / "long", [LOOKUP_ITEM | {"limits": {"model_calls": 50}}])
    result = live(provider(lambda seen: next(queue)), *probe(source), "--wire", wire, "-a", arena)
    trial = result.only
    assert json.loads(trial["answer"]) == [
        [r.status, zlib.crc32(b"".join(r.parts))] for r in replies
    ]
    for (_, name), event in zip(requests, result.events(trial, "model_reply"), strict=True):
        if name.split("_")[1] in ("tool", "text"):
            assert event["usage"]["prompt_tokens"] > 0, name
            assert bool(event.get("calls")) == ("_tool" in name), name


def test_only_a_trial_of_this_run_is_served(live, provider):
    server = provider()
    source = "found = [ask(PLAIN, root=root).status for root in ('', '/t/0123456789abcdef')]"
    assert json.loads(live(server, *probe(source)).only["answer"]) == [404, 404]
    assert server.seen == []


def test_a_provider_that_is_not_there_is_an_error_and_soon_ends_the_run(live, provider):
    server = provider()
    server.stop()
    result = live(server, "--repeats", "20", "-j", "1")
    assert result.status == 3
    assert [trial["verdict"] for trial in result.trials] == ["error"] * 4
    assert "check --base-url" in result.stderr


@pytest.mark.parametrize("stream", [(), ("--stream",)])
def test_a_reply_that_breaks_off_is_not_repaired_or_blamed_on_the_framework(live, provider, stream):
    def breaks_off(seen):
        answer = looks_up(seen)
        return Answer([answer.parts[0][:40], None], kind=answer.kind)

    server = provider(breaks_off)
    trial = live(server, *stream).only
    assert (trial["verdict"], len(server.seen)) == ("error", 1)
    assert "broke off" in trial["reason"]


def test_a_slow_model_is_an_error_that_names_the_time_scale(live, provider):
    over = threading.Event()
    server = provider(lambda seen: over.wait() and looks_up(seen))
    trial = live(server, "--time-scale", "0.05").only
    over.set()
    assert trial["verdict"] == "error"
    assert "--time-scale" in trial["reason"] and "after 1.5 s" in trial["reason"]


@pytest.mark.parametrize(
    ("answer", "cure"),
    [
        (refuses(401, "Wrong key."), "set OPENAI_API_KEY"),
        (refuses(404, "No such model.", "model_not_found"), "--model"),
        (refuses(429, "Pay up.", "insufficient_quota"), "no credit"),
        (refuses(307, "Moved.", location="/elsewhere"), "redirects"),
    ],
)
def test_a_dead_end_stops_the_run_at_once_with_no_verdict(live, provider, answer, cure):
    server = provider(lambda seen: answer)
    result = live(server, "--repeats", "5", "-j", "1", "--profile", "tuned")
    assert (result.status, result.trials, len(server.seen)) == (2, [], 1)
    assert cure in result.stderr


def test_tls_is_verified(live, provider, tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is needed to make a certificate")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    extra = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *extra], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server = provider(tls=tls)
    trusting = live(server, out="trusting", env={"SSL_CERT_FILE": str(certificate)}).only
    assert (trusting["verdict"], len(server.seen)) == ("pass", 2)
    wary = live(server).only
    assert (wary["verdict"], len(server.seen)) == ("error", 2)
    assert "CERTIFICATE_VERIFY_FAILED" in wary["reason"]


def test_the_users_proxy_setting_is_honoured(live, provider):
    server, go_between = provider(), provider()
    settings = {"http_proxy": go_between.root, "no_proxy": "", "NO_PROXY": ""}
    assert live(server, "--agent", agent(), env=settings).only["verdict"] == "pass"
    assert server.seen == []
    assert [seen.path for seen in go_between.seen] == [f"{server.url}/chat/completions"] * 2


@pytest.mark.parametrize(("flaws", "verdict"), [((), "pass"), (("twice",), "fail")])
def test_an_effect_is_held_against_what_the_live_model_asked(
    live, provider, tmp_path, flaws, verdict
):
    """The script asks once, and this model twice."""

    def asks_twice(seen):
        if (turns := sum(message.role == "tool" for message in seen.request.messages)) < 2:
            return says(seen, None, (Call(f"call_{turns}", "find_order", '{"order_id":"A-17"}'),))
        return says(seen, "I ran find_order.")

    item = LOOKUP_ITEM | {"checks": [{"type": "tool_used", "name": "find_order"}]}
    config = LOOKUP_TOOL.replace("returns =", "effect = true\nreturns =")
    arena = write_arena(tmp_path / "effects", [item], config=config)
    assert (
        live(provider(asks_twice), "-a", arena, "--agent", agent(*flaws)).only["verdict"] == verdict
    )
