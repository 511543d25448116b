from dataclasses import replace

import pytest

from arena.model.prices import TABLE
from arena.wire import CODECS
from arena.wire.conversation import Rejected
from arena.wire.model_rules import check_rules
from arena.wire.reader import Reader
from tests.wire.samples import DROP, body

PLAIN = {"temperature": DROP}
FORCED = {"tool_choice": {"type": "any"}}


@pytest.mark.parametrize(
    ("wire", "model", "edits", "refused"),
    [
        ("chat", "gpt-6.1-terra", PLAIN, "/v1/responses"),
        ("chat", "gpt-6.1-terra", PLAIN | {"tools": DROP}, None),
        ("chat", "gpt-6.1-terra", {"reasoning_effort": "none"}, None),
        ("chat", "gpt-6.2-sol", PLAIN | {"reasoning_effort": "none"}, "does not take 'none'"),
        ("chat", "gpt-5.4-mini", PLAIN | {"reasoning_effort": "low"}, "/v1/responses"),
        ("chat", "gpt-5.5", PLAIN, None),
        ("chat", "gpt-5.5", {}, "only the default"),
        ("chat", "somebody-elses", {"reasoning_effort": "high"}, None),
        ("responses", "gpt-6-luna", PLAIN, None),
        ("responses", "gpt-6-luna", {"temperature": 1}, None),
        ("responses", "gpt-6-luna", {}, "only the default"),
        ("responses", "gpt-6-luna", {"reasoning": {"effort": "none"}}, None),
        ("messages", "claude-sonnet-5-5", PLAIN | FORCED, "cannot be forced"),
        ("messages", "claude-sonnet-5", PLAIN | FORCED, None),
        ("messages", "claude-sonnet-5", {}, "only the default"),
        ("bedrock", "global.anthropic.claude-sonnet-5-5", {}, "only the default"),
    ],
)
def test_a_request_is_held_to_its_models_rules(wire, model, edits, refused):
    request = body(wire, {"model": model, **edits})
    assert CODECS[wire].decode_request(request, {}, strict=False).model == model
    if refused:
        with pytest.raises(Rejected, match=refused):
            CODECS[wire].decode_request(request, {})
    else:
        assert CODECS[wire].decode_request(request, {}).model == model


@pytest.mark.parametrize("wire", CODECS)
def test_the_usual_names_are_priced_and_take_tools_and_a_temperature(wire):
    provider = CODECS[wire].provider
    for name in (provider.model, provider.fallback_model):
        request = CODECS[wire].decode_request(body(wire), {})
        assert request.tools and request.temperature == 0.5
        check_rules(Reader(True), replace(request, model=name, tool_choice="required"), True)
    for name in (provider.model, provider.reasoning_model, provider.fallback_model):
        assert f'"{name}" =' in TABLE.read_text()
