"""Seeded random schemas and values."""

import json
import random

import pytest

from arena.schema import fits_signature, same_json, schema_problems, violations
from arena.schema.keywords import FORMS
from arena.schema.values import TYPES

NAMES = ("a", "b", "ab")
SCALARS = (None, True, False, 0, 1, 1.0, 2, -3, 2.5, 2**60, "", "a", "ab", "é", "#", "(", "string")


def any_value(rng, depth=2, keys=NAMES):
    kind = rng.randrange(4) if depth else 0
    if kind < 2:
        return rng.choice(SCALARS)
    members = [any_value(rng, depth - 1, keys) for _ in range(rng.randrange(4))]
    return members if kind == 2 else {rng.choice(keys): member for member in members}


def any_schema(rng, depth=2):
    def child():
        return any_schema(rng, depth - 1) if depth else rng.random() < 0.7

    makers = {
        "type": lambda: rng.sample(TYPES, rng.randint(1, 4)),
        "enum": lambda: [any_value(rng, 1) for _ in range(4)],
        "pattern": lambda: rng.choice(["^a", "b$", "^.$"]),
        "required": lambda: rng.sample(NAMES, 1),
        "uniqueItems": lambda: True,
        "dependentRequired": lambda: {"a": ["b"]},
    }
    for keyword in ("minimum", "exclusiveMaximum", "multipleOf", "minLength", "maxItems"):
        makers[keyword] = lambda: rng.randint(1, 2)
    for keyword in ("items", "contains", "additionalProperties", "not", "if", "then", "else"):
        makers[keyword] = child
    for keyword in ("allOf", "anyOf", "oneOf", "prefixItems"):
        makers[keyword] = lambda: [child(), child()]
    for keyword in ("properties", "patternProperties", "dependentSchemas"):
        makers[keyword] = lambda: {rng.choice(NAMES): child()}
    return {keyword: makers[keyword]() for keyword in rng.sample(list(makers), rng.randint(1, 3))}


def test_agrees_with_the_jsonschema_package():
    jsonschema = pytest.importorskip("jsonschema")
    rng = random.Random(1)
    verdicts = []
    for _ in range(600):
        schema = any_schema(rng)
        assert schema_problems(schema) == []
        for value in (any_value(rng) for _ in range(8)):
            verdicts.append(jsonschema.Draft202012Validator(schema).is_valid(value))
            assert (not violations(schema, value)) == verdicts[-1], (schema, value)
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.8


def test_a_reference_means_what_its_target_means():
    rng = random.Random(2)
    for _ in range(500):
        schema, value = any_schema(rng), any_value(rng)
        referring = {"$ref": "#/$defs/a~1b%20c", "$defs": {"a/b c": schema}}
        assert violations(referring, value) == violations(schema, value)


def test_any_json_is_either_refused_as_a_schema_or_usable_as_one():
    rng = random.Random(3)
    usable = 0
    for _ in range(5000):
        schema = any_value(rng, 3, tuple(FORMS))
        fits = fits_signature("tool", {"type": "object", "properties": {"a": schema}})
        if schema_problems(schema):
            assert not fits
        else:
            usable += 1
            assert all(fault.startswith("$") for fault in violations(schema, any_value(rng)))
    assert usable > 500


def test_same_json_is_equality_of_canonical_text():
    def canonical(value):
        return json.dumps(value, sort_keys=True).replace("1.0", "1")

    rng = random.Random(4)
    for _ in range(5000):
        a, b = any_value(rng), any_value(rng)
        assert same_json(a, b) == (canonical(a) == canonical(b))
        assert same_json(a, json.loads(canonical(a)))
