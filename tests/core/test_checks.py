"""Each kind of check, passing and failing, on a small literal history."""

import pytest

from arena.history.events import (
    Decided,
    LegEnded,
    ModelRequest,
    ToolCall,
    ToolRan,
    ToolState,
)
from arena.history.record import History
from arena.scenario.arguments import same_arguments
from arena.scenario.items import Item, ToolSpec
from tests.checks.histories import judge

SCHEMA = {
    "type": "object",
    "required": ["q"],
    "properties": {
        "q": {"type": "string"},
        "limit": {"type": "integer", "default": 3},
        "where": {"$ref": "#/$defs/Where"},
    },
    "$defs": {"Where": {"type": "object", "properties": {"city": {"type": "string"}}}},
}
TOOLS = (ToolSpec("search", "", SCHEMA, ""), ToolSpec("open", "", {}, ""))
CITED = {"type": "citations", "tool": "search", "pattern": r"\[(\w+)\]"}


def verdict(check, answer):
    body = '{"model": "m", "messages": [{"role": "user", "content": "Find tea."}]}'
    events = [
        ModelRequest(0, 1, "chat", body, len(body)),
        Decided(1, "1", "search", {"q": "tea"}, True),
        ToolCall(2, 1, "search", {"q": "tea", "limit": 3}),
        ToolRan(3, 1, "[p1] Tea. [p2] More tea."),
        ToolCall(4, 2, "open", {}),
        ToolRan(5, 2, "[p3]"),
        LegEnded(6, 1, "answer", answer),
        ToolState(7, {"paid": [40]}),
    ]
    return judge(Item("i", "", (check,), tools=TOOLS), History("seed", events=events)).verdict


@pytest.mark.parametrize(
    ("check", "good", "bad"),
    [
        ({"type": "contains", "value": "Tea"}, "Tea.", "tea."),
        ({"type": "contains", "value": "Tea", "ignore_case": True}, "tea.", None),
        ({"type": "not_contains", "value": "tea"}, "coffee", "teapot"),
        ({"type": "regex", "pattern": r"^\d+$"}, "12", "12a"),
        ({"type": "number", "value": 1234.5}, "It is 1,234.5 euros.", "1,234 or 5"),
        ({"type": "number", "value": 0.3, "tolerance": 0.1}, "0.4", "0.41"),
        ({"type": "number", "value": -17}, "at -17 degrees", "order A-17"),
        ({"type": "json_valid"}, "[1]", "NaN"),
        ({"type": "json_valid"}, {"a": 1}, "```json\n{}\n```"),
        (
            {"type": "json_path_equals", "path": "$.a[0].b", "value": 1},
            {"a": [{"b": 1.0}]},
            {"a": [{"b": True}]},
        ),
        ({"type": "json_path_equals", "path": "a.0", "value": None}, '{"a": [null]}', '{"a": []}'),
        ({"type": "json_path_equals", "path": "a.0", "value": "x"}, {"a": ["x"]}, {"a": "x"}),
        (
            {"type": "json_path_equals", "path": "a", "value": 2, "tolerance": 0.5},
            {"a": 2.5},
            {"a": "2"},
        ),
        (
            {"type": "json_path_equals", "path": "a", "value": 2**53 + 1},
            {"a": 2**53 + 1},
            {"a": 2**53},
        ),
        ({"type": "json_schema", "schema": SCHEMA}, {"q": "x"}, {"q": "x", "where": {"city": 1}}),
        (CITED, "Tea [p1].", "Tea [p3]."),
        (CITED | {"required": ["p2"]}, "Tea [p2].", "Tea [p1]."),
    ],
)
def test_a_check_on_the_answer(check, good, bad):
    assert (verdict(check, good), verdict(check, bad)) == ("pass", "fail")


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        (
            "tool_used",
            {"name": "search", "arguments": {"q": "tea"}},
            {"name": "search", "arguments": {"q": "Tea"}},
        ),
        ("tool_used", {"name": "search", "times": 1}, {"name": "search", "times": 2}),
        ("tool_used", {"name": "other", "times": 0}, {"name": "search", "times": 0}),
        ("tool_not_used", {"name": "search", "arguments": {"q": "x"}}, {"name": "search"}),
        ("call_order", {"names": ["search", "open"]}, {"names": ["open", "search"]}),
        ("model_calls", {"min": 1, "max": 1}, {"min": 2}),
        ("model_calls", {"max": 1}, {"max": 0}),
        ("request_contains", {"value": "Find tea"}, {"value": "coffee"}),
        ("request_lacks", {"value": "coffee"}, {"value": "Find tea"}),
        ("paused", {"name": "search", "times": 1}, {"name": "search", "arguments": {"q": "x"}}),
        ("paused", {"name": "search"}, {"name": "open"}),
        ("state_equals", {"path": "paid", "value": [40]}, {"path": "paid[0]", "value": 80}),
    ],
)
def test_a_check_on_the_history(kind, good, bad):
    assert [verdict({"type": kind, **fields}, "") for fields in (good, bad)] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("got", "same"),
    [
        ({"q": "a", "limit": None, "where": {}}, True),
        ({"q": "a", "limit": 3, "where": {"city": None}}, True),
        ({"q": "a", "limit": 4, "where": {}}, False),
        ({"q": "a", "where": {}, "stray": None}, False),
        ({"where": {}}, False),
    ],
)
def test_an_optional_argument_left_out_equals_null_and_its_default(got, same):
    assert same_arguments({"q": "a", "where": {}}, got, SCHEMA) == same


def test_an_answer_that_breaks_the_output_schema_fails_with_no_check():
    history = History("seed", events=[LegEnded(1, 1, "answer", {"q": 1})])
    assert judge(Item("i", "", (), output_schema=SCHEMA), history).outcome == "silently wrong"
