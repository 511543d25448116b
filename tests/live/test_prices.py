"""No money is spent without a cap that can be kept, and all that is billed counts towards it."""

import asyncio
import json
import zipfile
from datetime import date

import pytest

from arena.errors import HarnessError, UsageError
from arena.history.events import ModelRequest
from arena.model import update_prices
from arena.model.billing import Billed, billed
from arena.model.live.replies import read_reply
from arena.model.prices import Price, default_models, load_prices
from arena.run.budget import Amount, Budget, Terms
from arena.scenario.items import Item
from arena.wire import CODECS
from arena.wire.conversation import Usage
from tests.live.provider import Seen, looks_up, says
from tests.live.test_budget import spent
from tests.live.test_proxy import probe
from tests.support import cli


def budget(prices=None, chosen=(), remote=("chat",)):
    terms = Terms({"chat": "m"}, frozenset(remote), frozenset(chosen))
    return Budget(Amount(10**6, 2), prices or {}, terms)


def request(wire="chat", **fields):
    said = {"input" if wire == "responses" else "messages": [{"role": "user", "content": "Hi"}]}
    body = json.dumps({"model": "m", **said, **fields})
    return ModelRequest(0, 1, wire, body, len(body))


def reply_to(asked, usage, old=b"", new=b""):
    path = CODECS[asked.wire].path
    answer = says(Seen(path, {}, asked.body.encode()), "Hello.", usage=usage)
    body = b"".join(answer.parts)
    assert old in body
    streamed = answer.kind == "text/event-stream"
    return read_reply(
        Item("i", input="Hi", checks=()), asked, 0, 200, body.replace(old, new), streamed, ""
    )


@pytest.mark.parametrize(
    ("remote", "chosen", "refused"),
    [
        (["chat"], [], True),
        (["chat"], ["tokens"], False),
        (["chat"], ["tokens", "dollars"], True),
        ([], [], False),
        ([], ["dollars"], True),
    ],
)
def test_a_model_with_no_price_needs_a_cap_that_can_be_kept(remote, chosen, refused):
    assert bool(budget(None, chosen, remote).objection("chat", "m")) == refused
    assert budget({"m": Price(1, 1)}, chosen, remote).objection("chat", "m") is None


def test_a_provider_is_not_asked_for_a_model_whose_price_was_dropped(small_arena, tmp_path):
    """With no key, so that nothing could be sent in any case."""
    words = ["run", "--mode", "live", "-a", small_arena, "-f", "baseline", "--model", "gpt-4o-mini"]
    result = cli(*words, "--out", tmp_path / "out")
    assert (result.status, (tmp_path / "out").exists()) == (2, False)
    assert "--prices FILE" in result.stderr and "--max-tokens N" in result.stderr
    assert "would be refused" in cli(*words, "--dry-run").stdout


def test_a_cap_on_cost_needs_a_price_on_loopback_too(live, provider):
    server = provider()
    result = live(server, "--model", "mystery", "--max-cost", "1")
    assert (result.status, server.seen, result.folder.exists()) == (2, [], False)


def test_a_side_call_to_a_model_with_no_price_is_not_sent(live, provider):
    server = provider()
    result = live(server, "--max-cost", "1", *probe("found = ask(PLAIN).status"))
    assert (result.status, server.seen) == (2, [])
    assert "'gpt-4o-mini' has no price" in result.stderr


def test_resuming_without_a_cap_does_not_raise_it(live, provider):
    server = provider()
    assert live(server, "--max-cost", "0.001").status == 3
    assert "--max-cost 0.001" in live(server, "--resume").stderr
    assert "--max-cost 0.001" in live(server, "--resume", "--max-tokens", "900000").stderr
    assert server.seen == []


@pytest.mark.parametrize("stream", [(), ("--stream",)])
def test_reasoning_outside_the_output_is_charged_and_no_misreport(live, provider, stream):
    def reasons(seen):
        answer = looks_up(seen, Usage(15, 18))
        answer.parts = [
            p.replace(b'"total_tokens":33', b'"total_tokens":175') for p in answer.parts
        ]
        return answer

    result, price = live(provider(reasons), *stream), load_prices()[default_models()["chat"]]
    cost = pytest.approx(2 * (15 * price.input + 160 * price.output) / 1e6)
    assert spent(result) == {"tokens": 350, "dollars": cost}
    trial = result.only
    assert (trial["verdict"], trial["completion_tokens"], trial["cost"]) == ("pass", 36, cost)
    (row,) = json.loads((result.folder / "statistics.json").read_text())["rows"]
    assert row["tokens_per_solved"] == 350


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("wire", ["chat", "responses"])
@pytest.mark.parametrize(("ttl", "long"), [("30m", 0), ("12h", 50)])
def test_openais_cache_writes_are_billed(wire, stream, ttl, long):
    options = {"stream_options": {"include_usage": True}, "prompt_cache_options": {"ttl": ttl}}
    asked = request(wire, stream=stream, **options)
    old = b'"cache_write_tokens":0' if wire == "responses" else b'"cached_tokens":7'
    reply = reply_to(asked, Usage(100, 5, 7), old, b'"cached_tokens":7,"cache_write_tokens":50')
    assert billed(asked, reply) == Billed(100, 5, 7, 50, long)


@pytest.mark.parametrize("stream", [False, True])
def test_anthropics_cache_writes_are_billed_by_their_lifetime(stream):
    asked = request("messages", stream=stream, max_tokens=9)
    written = b'"cache_creation_input_tokens":50,"cache_creation":{"ephemeral_1h_input_tokens":20}'
    reply = reply_to(asked, Usage(100, 5), b'"cache_creation_input_tokens":0', written)
    assert billed(asked, reply) == Billed(150, 5, 0, 50, 20)
    price = Price(1, 0, cache_write=1.25, cache_write_long=3)
    assert price.cost(billed(asked, reply)) == pytest.approx((100 + 30 * 1.25 + 20 * 3) / 1e6)


def test_a_long_prompt_costs_more():
    price = Price(1, 1, long_prompt=100, long_prompt_factor=5)
    assert price.cost(Billed(101)) == pytest.approx(5 * 1.01 * price.cost(Billed(100)))


@pytest.mark.parametrize(
    ("reasons", "fields", "in_full"),
    [(True, {}, True), (False, {"reasoning_effort": "high"}, True), (False, {}, False)],
)
def test_a_reply_with_no_usage_is_charged_for_reasoning_that_it_may_hide(reasons, fields, in_full):
    purse, asked = budget({"m": Price(1, 1, max_output=50_000, reasons=reasons)}), request(**fields)
    asyncio.run(purse.admit(asked, [])).settle(reply_to(asked, None))
    assert (purse.spent.tokens > 50_000) == in_full


def test_a_paid_reply_with_no_limit_is_not_assumed_to_be_short():
    with pytest.raises(HarnessError, match="max_output"):
        asyncio.run(budget({"m": Price(1, 100)}).admit(request(), []))


def listed(provider, cost, **more):
    rates = {"input_cost_per_token": cost / 1e6, "output_cost_per_token": cost / 1e6}
    able = {"mode": "chat", "max_output_tokens": 100, "supports_function_calling": True}
    return {"litellm_provider": provider, **rates, **able, **more}


def test_the_table_is_written_from_a_release_with_defaults_that_work(tmp_path):
    plain = {"default_reasoning_effort": "none"}
    models = {
        "retiring": listed("openai", 1, **plain, deprecation_date="2030-02-01"),
        "announced": listed("openai", 1, **plain, deprecation_date="2031-01-01"),
        "reasoner": listed("openai", 1, supports_reasoning=True),
        "plain": listed("openai", 2, **plain),
        "unforced": listed("anthropic", 1, supports_forced_tool_use=False),
        "claude": listed("anthropic", 2, cache_creation_input_token_cost_above_1hr=4e-6),
        "foreign": listed("other", 1),
        "gemini/gemini-9": listed("gemini", 2),
        "gemini/gemini-9-preview": listed("gemini", 1),
        "global.anthropic.claude-v1:0": listed("bedrock_converse", 2),
        "amazon.other": listed("bedrock_converse", 1),
    }
    with zipfile.ZipFile(wheel := tmp_path / "litellm.whl", "w") as archive:
        archive.writestr("litellm-9.1.dist-info/METADATA", "")
        archive.writestr("litellm/model_prices_and_context_window_backup.json", json.dumps(models))
    text = update_prices.table(*update_prices.read_source(wheel), date(2030, 1, 2))
    assert 'source = "litellm 9.1"' in text
    assert 'chat = "plain"\nresponses = "plain"\nmessages = "claude"' in text
    (path := tmp_path / "prices.toml").write_text(text)
    prices = load_prices(path)
    assert 'gemini = "gemini-9"\nbedrock = "global.anthropic.claude-v1:0"' in text
    names = {name.removeprefix("gemini/") for name in models}
    assert names - prices.keys() == {"retiring", "foreign", "amazon.other"}
    assert (prices["claude"].cache_write_long, prices["claude"].date) == (4, "2030-01-02")
    with pytest.raises(UsageError, match="give a wheel of litellm"):
        update_prices.read_source(path)


def test_every_default_has_a_price_and_reasons_only_when_asked():
    reasons = {wire: load_prices()[name].reasons for wire, name in default_models().items()}
    assert reasons == {wire: wire == "gemini" for wire in CODECS}, "Gemini's take tools regardless"
