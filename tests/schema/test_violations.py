import pytest

from arena.schema import same_json, schema_problems, violations

TREE = {
    "type": "object",
    "required": ["size"],
    "properties": {"size": {"type": "integer"}, "parts": {"items": {"$ref": "#"}}},
    "additionalProperties": False,
}


def test_every_fault_is_named_with_its_path():
    value = {"size": True, "parts": [{"size": 1}, {"odd key": 2}]}
    assert violations(TREE, value) == [
        "$.size: expected integer, got true",
        "$.parts[1].size: is required but missing",
        '$.parts[1]["odd key"]: is not allowed',
    ]


def test_a_failed_choice_leads_with_the_nearest_option():
    schema = {"anyOf": [{"type": "null"}, {"items": {"maximum": 3}}]}
    assert violations(schema, [4]) == [
        "$: fits no option of anyOf ($[0]: expected at most 3, got 4; $: expected null, got [4])"
    ]


def test_nullable_counts_only_for_openapi():
    schema = {"items": {"type": "string", "nullable": True}}
    assert violations(schema, [None]) == ["$[0]: expected string, got null"]
    assert violations(schema, [None], openapi=True) == []
    assert violations(schema, [1], openapi=True) == ["$[0]: expected string, got 1"]


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"multipleOf": 0.01}, 0.07, 0.075),
        ({"multipleOf": 2}, 10**400, 10**400 + 1),
        ({"maximum": 2**53}, 2**53, 2**53 + 1),
        ({"type": "number"}, 1e308, float("inf")),
        ({"minimum": 0}, 0, float("nan")),
        ({"pattern": "^a$"}, "a", "a\n"),
        ({"pattern": r"^\d$"}, "7", "٧"),
        ({"pattern": r"^\s[\s]$"}, "\xa0\u2003", "ab"),
        ({"pattern": r"^[$.[]\$$"}, "[$", "Z$"),
        ({"pattern": "^(?<year>[0-9]{4})(?<!0)$"}, "1911", "1910"),
    ],
)
def test_numbers_and_patterns_mean_what_json_means(schema, good, bad):
    assert schema_problems(schema) == []
    assert violations(schema, good) == []
    assert len(violations(schema, bad)) == 1


def test_a_very_deep_value_is_reported_and_can_be_compared():
    value = []
    for _ in range(5000):
        value = [value]
    assert violations({"items": {"$ref": "#"}}, value) == ["$: nested too deeply to check"]
    assert same_json(value, value)
    assert not same_json(value, [value])


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        (5, 5.0, True),
        (True, 1, False),
        ([0], [False], False),
        ("5", 5, False),
        (2**53 + 1, float(2**53), False),
        (10**400, 10**400 + 1, False),
        ({"a": 1, "b": [2]}, {"b": [2.0], "a": 1}, True),
        ({"a": None}, {}, False),
        ([1, 2], [2, 1], False),
    ],
)
def test_same_json(a, b, same):
    assert same_json(a, b) is same
    assert same_json(b, a) is same


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ("string", "#: expected a schema"),
        ({"properties": {"a": {"type": "str"}}}, "#/properties/a/type: expected one of null,"),
        ({"requierd": ["a"]}, "did you mean `required`?"),
        ({"required": True}, "#/required: expected a list of distinct names, got true"),
        ({"items": [{}]}, "#/items: expected a schema"),
        ({"multipleOf": 0}, "expected a number above 0"),
        ({"nullable": True}, 'add "null" to `type`'),
        ({"unevaluatedProperties": False}, "not supported"),
        ({"pattern": "("}, "not a usable regular expression"),
        ({"patternProperties": {"a{99999999999}": {}}}, "not a usable regular expression"),
        ({"$ref": "#/$defs/Gone"}, "leads to no schema"),
        ({"$ref": "other.json#/a"}, "not a local pointer"),
        ({"anyOf": [{"type": "null"}, {"$ref": "#"}]}, "leads back here"),
        ({"$ref": "#/x-kept", "x-kept": {"minimum": "1"}}, "#/x-kept/minimum: expected a number"),
    ],
)
def test_a_faulty_schema_is_refused_with_the_place_and_the_reason(schema, expected):
    (problem,) = schema_problems(schema)
    assert expected in problem


def test_annotations_and_recursion_into_the_value_are_accepted():
    notes = {"title": "T", "default": {"bogus": 1}, "examples": [], "format": "date", "x-a": 1}
    assert schema_problems({**TREE, **notes}) == []
