"""The hand-written loop: its validator, and its results on every wire."""

import json
import random

import pytest

from arena.adapter.task import WIRES
from arena.schema import violations
from frameworks.shared.loop_schema import json_problem

SCALARS = [None, True, False, 0, 1, 2.0, 2.5, -3, "", "a", "abc"]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
BOUNDS = ["minimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems"]


def some_value(rng, depth=2):
    kind = rng.randrange(4) if depth else 0
    if kind == 2:
        return [some_value(rng, depth - 1) for _ in range(rng.randrange(3))]
    if kind == 3:
        return {key: some_value(rng, depth - 1) for key in rng.sample("abc", rng.randrange(3))}
    return rng.choice(SCALARS)


def some_schema(rng, depth=2):
    makers = {
        "type": lambda: rng.choice([rng.choice(TYPES), rng.sample(TYPES, 3)]),
        "enum": lambda: rng.sample(SCALARS, 4),
        "pattern": lambda: "^a",
        "required": lambda: rng.sample("abc", 1),
        "additionalProperties": lambda: False,
        **dict.fromkeys(BOUNDS, lambda: rng.randrange(3)),
    }
    if depth:
        makers["$ref"] = lambda: "#/$defs/leaf"
        makers["items"] = lambda: some_schema(rng, depth - 1)
        makers["properties"] = lambda: {key: some_schema(rng, depth - 1) for key in "ab"}
        makers["anyOf"] = lambda: [some_schema(rng, depth - 1) for _ in range(2)]
    return {key: makers[key]() for key in rng.sample(sorted(makers), 2)}


def test_the_loops_validator_agrees_with_the_harnesss():
    rng, verdicts = random.Random(7), []
    for _ in range(3000):
        schema = some_schema(rng) | {"$defs": {"leaf": some_schema(rng, 0)}}
        value = some_value(rng)
        verdicts.append(json_problem(json.dumps(value), schema) is None)
        assert verdicts[-1] == (not violations(schema, value)), (schema, value)
    assert 500 < sum(verdicts) < 2500


@pytest.mark.parametrize("text", ["", "{", "NaN", '{"a": Infinity}', "```json\n{}\n```"])
def test_what_is_not_json_is_refused(text):
    assert json_problem(text, {}).startswith("not valid JSON")


@pytest.mark.parametrize("streaming", [(), ("--stream",)])
def test_the_tuned_baseline_passes_on_every_wire(run, streaming):
    arenas = "tool_use,structured_output,provider_swap"
    result = run("-f", "baseline", "-a", arenas, "--profile", "tuned", "--wire", "all", *streaming)
    assert {trial["wire"] for trial in result.trials} == set(WIRES)
    assert [trial["item"] for trial in result.trials if trial["verdict"] != "pass"] == []


def test_the_baseline_keeps_its_promises_on_approvals_and_kills(run):
    arenas = "human_in_the_loop,durable_state"
    result = run("-f", "baseline", "-a", arenas, "--profile", "stock,tuned", "--strict")
    assert result.status == 0, result.stdout
    assert {trial["verdict"] for trial in result.trials if trial["profile"] == "tuned"} == {"pass"}


@pytest.mark.frameworks
def test_the_official_client_retries_where_the_plain_loop_stops(run):
    result = run("-f", "baseline,openai_sdk", "-a", "resilience", "--item", "http-500")
    outcomes = {trial["framework"]: trial["outcome"] for trial in result.trials}
    assert outcomes == {"baseline": "stopped", "openai_sdk": "recovered"}
