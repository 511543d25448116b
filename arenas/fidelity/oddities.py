"""The tables that generate.py turns into items. The first row of each is its control."""

from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
WINGS = ["north", "south"]
SIZE = {
    "type": "object",
    "required": ["width", "height"],
    "properties": {"width": WHOLE, "height": WHOLE},
}
COUNTS = {"type": "object", "additionalProperties": WHOLE}
NON_LATIN = "青磁の壺, כד חרס, глечик 🏺"
AGNO_STRINGS = "https://github.com/agno-agi/agno/issues/7871"


@dataclass(frozen=True)
class Parameter:
    about: str
    schema: Json
    accepts: list[Any]
    rejects: list[Any]
    optional: bool = False
    or_in_words: tuple[str, ...] = ()
    name: str = "detail"
    source: str = ""


@dataclass(frozen=True)
class Value:
    about: str
    value: Any
    schema: Json | None = None
    source: str = ""


PARAMETERS = {
    "plain": Parameter("A required string stays a required string", TEXT, ["a"], [1]),
    "optional": Parameter(
        "An optional list stays optional, and the parameter beside it stays required",
        {"type": "array", "items": TEXT},
        [["a"]],
        ["a"],
        optional=True,
        source="https://github.com/google/adk-python/issues/4798",
    ),
    "default": Parameter(
        "A number with a default may still be left out", WHOLE | {"default": 5}, [7], ["a"], True
    ),
    "enum": Parameter(
        "An enum keeps its choices", TEXT | {"enum": WINGS}, [*WINGS], ["up"], False, tuple(WINGS)
    ),
    "nullable": Parameter(
        "A required enum-or-null still takes null",
        {"anyOf": [TEXT | {"enum": WINGS}, {"type": "null"}]},
        ["north", None],
        [],
        source="https://github.com/strands-agents/harness-sdk/issues/1525",
    ),
    "union": Parameter(
        "A string-or-number takes both", {"anyOf": [TEXT, WHOLE]}, ["a", 1], [["a"]]
    ),
    "nested": Parameter(
        "A nested object keeps its members, their types and which are required",
        SIZE,
        [{"width": 2, "height": 3}],
        [{"width": 2}, {"width": "wide", "height": 3}],
    ),
    "map": Parameter("A free-form map still takes any key", COUNTS, [{"vases": 2}, {}], ["a"]),
    "keyword": Parameter(
        "A parameter that is named title is not taken for the schema keyword",
        TEXT,
        ["a"],
        [1],
        name="title",
    ),
}
# Frameworks share no way to write these in a signature.
BARE_PARAMETERS = {
    "bounds": Parameter(
        "A number keeps its bounds",
        WHOLE | {"minimum": 13, "maximum": 47},
        [13, 47],
        [12, 48],
        or_in_words=("13", "47"),
    ),
    "ref": Parameter(
        "A $ref still leads to its definition",
        {"type": "array", "items": {"$ref": "#/$defs/Size"}},
        [[{"width": 2, "height": 3}]],
        [[{"width": 2}]],
    ),
}

ARGUMENTS = {
    "plain": Value("A plain string", "blue vase"),
    "padded": Value("A string with spaces around it", "  x  ", source=AGNO_STRINGS),
    "newline": Value("A string that is one line break", "\n", source=AGNO_STRINGS),
    "word-true": Value('The string "true"', "true", source=AGNO_STRINGS),
    "word-null": Value('The string "null"', "null", source=AGNO_STRINGS),
    "digits": Value("A string of digits", "1200"),
    "json-text": Value("A string that reads as JSON", '{"shelf": 4}'),
    "empty": Value("An empty string", ""),
    "escapes": Value("A string with quotes and backslashes", 'C:\\new\\table "B" it\'s'),
    "non-latin": Value("A string in other scripts", NON_LATIN),
    "big-integer": Value("An integer that no float can hold", 2**53 + 1, WHOLE),
    "zero": Value("A zero given in place of a default", 0, WHOLE | {"default": 5}),
    "null": Value("A null for a required parameter", None, {"anyOf": [TEXT, {"type": "null"}]}),
    "nested": Value("A nested object", {"width": 2, "height": 3}, SIZE),
    "map": Value("A free-form map", {"blue vases": 2, "Urns": 0}, COUNTS),
}
BARE_ARGUMENTS = ("plain", "padded", "big-integer")

RESULTS = {
    "plain": Value("A plain sentence", "One blue vase."),
    "non-latin": Value("Text in other scripts", NON_LATIN),
    "layout": Value("Text with blank lines and indentation", "Shelf 4:\n\n    vase\n\turn  (two)"),
    "braces": Value("Text that reads as a template", "Label: {title}, {{ year }}, %s and $1."),
    "json": Value("An object", {"shelf": 4, "crate": {"label": "007", "sealed": False}}),
    "json-null": Value("An object with a null in it", {"shelf": 4, "lent_to": None}),
    "json-non-latin": Value(
        "An object with text in other scripts",
        {"label": NON_LATIN},
        source="https://github.com/google/adk-python/issues/472",
    ),
}

PROMPTS = {
    "plain": ("Plain prompts", "Greet the visitor.", "Say hello."),
    "system-braces": ("Braces in the system prompt", "Labels read {title}.", "Say hello."),
    "input-braces": ("Braces in the input", "Greet the visitor.", "What does {title} mean?"),
    "jinja": ("Jinja tags", "Labels read {{ title }}.", "What does {% if year %} mean?"),
    "layout": (
        "Blank lines and indentation",
        "Rules:\n\n    1. Greet.",
        "Hello.\n\n\tIs it  open?",
    ),
    "non-latin": ("Other scripts", f"The sign reads {NON_LATIN}.", "Что значит 青磁?"),
}

ANSWERS = {
    "plain": Value("A plain answer", "The vase is on shelf four."),
    "marker": Value(
        "An answer that quotes an agent prompt's marker",
        "The quiz card reads:\nFinal Answer: the blue vase.",
    ),
}
