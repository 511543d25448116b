"""A tool's schema, read off its function."""

import enum
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, NotRequired, TypedDict

import pytest

from arena.errors import UsageError
from arena.load.signatures import describe_function

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


class Line(TypedDict):
    sku: Annotated[str, "The article."]
    count: "NotRequired[int]"


class Tree(TypedDict):
    branches: list["Tree"]


def taking(hint, name="value"):
    scope = {"hint": hint}
    exec(f"def tool({name}: hint): pass", scope)
    return scope["tool"]


def parameters(function):
    return describe_function(function, "here", with_schema=True)["parameters"]


@pytest.mark.parametrize(
    ("hint", "schema"),
    [
        (float, {"type": "number"}),
        (bool, {"type": "boolean"}),
        (Any, {}),
        ("int", WHOLE),
        (Sequence[str], {"type": "array", "items": TEXT}),
        (dict[str, int], {"type": "object", "additionalProperties": WHOLE}),
        (Literal["a", "b"], {"type": "string", "enum": ["a", "b"]}),
        (int | None, {"anyOf": [WHOLE, {"type": "null"}]}),
        (Annotated[int, {"other": 1}, "Euros."], WHOLE | {"description": "Euros."}),
        (
            Line,
            {
                "type": "object",
                "properties": {"sku": TEXT | {"description": "The article."}, "count": WHOLE},
                "required": ["sku"],
            },
        ),
    ],
)
def test_hints(hint, schema):
    assert parameters(taking(hint))["properties"] == {"value": schema}


def test_a_google_docstring_describes_only_from_its_args():
    def refund(order: str, amount: int = 5, note: str | None = None):
        """Pay a refund.

        Args:
          order (str): The order's
            number, as in: A-17.
          amount: Euros.

        Returns:
          amount: What was paid.
        """

    found = describe_function(refund, "here", with_schema=True)
    assert (found["name"], found["description"]) == ("refund", "Pay a refund.")
    assert found["parameters"]["required"] == ["order"]
    members = found["parameters"]["properties"]
    assert members["order"]["description"] == "The order's number, as in: A-17."
    assert members["amount"] == WHOLE | {"description": "Euros.", "default": 5}


def test_a_sphinx_docstring():
    def find(order: str):
        """Find one.

        :param str order: Its number.
        :returns: The order.
        """

    assert describe_function(find, "here", with_schema=False)["description"] == "Find one."
    assert parameters(find)["properties"]["order"]["description"] == "Its number."


@pytest.mark.parametrize(
    ("name", "hint", "shown"),
    [
        ("state", dict[str, Any], False),
        ("state", Line, False),
        ("random", Callable[[str], str], False),
        ("state", str, True),
        ("state", str | None, True),
        ("state", Literal["CA", "NY"], True),
        ("random", bool, True),
    ],
)
def test_state_and_random_are_hidden_unless_they_are_arguments(name, hint, shown):
    assert (name in parameters(taking(hint, name))["properties"]) == shown


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda order: None, "has no type hint"),
        (lambda **rest: None, "rest has no schema"),
        (lambda order, /: None, "cannot be passed by name"),
        (taking(enum.Enum("Colour", "red")), "use Literal or TypedDict"),
        (taking(Literal[b"x"]), "no JSON form"),
        (taking("Nowhere"), "Nowhere"),
        (taking("list["), "list"),
        (taking(Tree), "recursion"),
    ],
)
def test_what_has_no_schema_is_refused_with_a_cure(function, words):
    with pytest.raises(UsageError, match=rf"^here: .*{words}.*give the tool `parameters`"):
        parameters(function)
