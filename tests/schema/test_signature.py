import pytest

from arena.schema import fits_signature, violations

POINT = {"type": "object", "properties": {"x": {"type": "integer"}}, "required": ["x"]}
NODE = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}}}
SAMPLES = (None, True, 0, 3, 2.5, "", "ab", "b", [], [3], ["b"], {}, {"x": 3}, {"x": "b"})

FITTING = [
    {},
    {"type": "string", "pattern": "^a", "minLength": 1, "description": "Text."},
    {"type": ["integer", "null"], "minimum": 1},
    {"enum": ["b", None]},
    {"const": "ab"},
    {"anyOf": [{"type": "number"}, {"$ref": "#/$defs/Point"}]},
    {"type": "array", "items": {"type": "integer"}, "minItems": 1},
    {"type": "object", "additionalProperties": {"type": "string"}},
    POINT,
]
UNFITTING = [
    True,
    {"$ref": "#/$defs/Node"},
    {"$ref": "#"},
    {"$ref": "#/$defs/Point", "required": ["y"]},
    {"oneOf": [{"type": "integer"}, {"type": "number"}]},
    {"type": "array", "uniqueItems": True},
    {"type": "string", "pattern": "^(?!a)"},
    {"type": "string", "enum": ["a", "bb"], "minLength": 2},
    {"type": "string", "enum": ["a", None]},
    {"type": ["string", "integer"], "minimum": 1},
    {"type": "integer", "minimum": 0.5},
    {"enum": [[1]]},
    {"minimum": 1},
    {"type": "object", "required": ["x"]},
    {"type": "object", "additionalProperties": False},
    {**POINT, "additionalProperties": True},
    {"type": "object", "properties": {"_hidden": {}}},
    {"type": "str"},
]


def taking(member, name="value"):
    return {
        "type": "object",
        "properties": {name: member},
        "required": [name],
        "$defs": {"Point": POINT, "Node": NODE},
    }


@pytest.mark.parametrize("member", FITTING)
def test_what_fits_means_the_same_as_a_typed_class(member):
    schema = taking(member)
    assert fits_signature("look-up_2", schema)
    pydantic = pytest.importorskip("pydantic")
    from frameworks.shared.typed import model_class

    typed = model_class(schema)
    for sample in SAMPLES:
        try:
            typed.model_validate({"value": sample}, strict=not isinstance(sample, dict))
            accepted = True
        except pydantic.ValidationError:
            accepted = False
        assert accepted == (not violations(schema, {"value": sample})), sample


@pytest.mark.parametrize("member", UNFITTING)
def test_what_a_type_would_change_does_not_fit(member):
    assert not fits_signature("tool", taking(member))


@pytest.mark.parametrize("name", ["", "class", "2nd", "_tool", "a.b", "a b", "a\n", "ﬁle"])
def test_names_must_be_plain_identifiers(name):
    assert not fits_signature(name, taking({}))
    assert not fits_signature("tool", taking({}, name))


def test_only_the_tool_may_have_a_hyphen_in_its_name():
    assert fits_signature("a-b", {"type": "object"})
    assert not fits_signature("tool", taking({}, "a-b"))


def test_no_parameter_may_shadow_an_attribute_of_a_pydantic_model():
    pydantic = pytest.importorskip("pydantic")
    assert [n for n in dir(pydantic.BaseModel) if fits_signature("tool", taking({}, n))] == []
    assert fits_signature("tool", taking({}, "model_year"))
