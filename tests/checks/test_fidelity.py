import json

import pytest

from arena.history.additions import Addition, additions
from arena.history.record import History
from arena.report.trial_page import addition_lines
from arena.scenario.items import Item, Reuse, ToolSpec
from tests.checks.histories import judged, ran, request

LIMIT = {"type": "integer", "maximum": 47}


def sent(limit, *required):
    return {"properties": {"q": {"type": "string"}, "limit": limit}, "required": list(required)}


@pytest.mark.parametrize(
    ("schema", "reason"),
    [
        (sent(LIMIT, "q"), ""),
        (sent({"anyOf": [LIMIT, {"type": "null"}]}, "q", "limit"), ""),
        (sent({"type": "integer", "description": "Up to 47."}, "q"), ""),
        (sent(LIMIT, "q", "limit"), 'refuses {"q": "a"}'),
        (sent(LIMIT), "allows {}"),
        (sent({"type": "integer"}, "q"), 'allows {"q": "a", "limit": 48}'),
        (sent({"$ref": "#/$defs/Gone"}, "q"), "leads to no schema"),
        (sent("integer", "q"), "is not JSON Schema"),
    ],
)
def test_schema_kept(schema, reason):
    check = {"type": "schema_kept", "name": "find", "or_in_words": ["47"]}
    check["accepts"] = [{"q": "a"}, {"q": "a", "limit": 47}]
    check["rejects"] = [{}, {"q": "a", "limit": 48}]
    found = judged(check, [request(1, "Go.", tools={"find": schema})])
    assert found.verdict == ("fail" if reason else "pass")
    assert reason in found.reason


def test_a_tool_in_prose_has_no_schema_to_judge_and_a_missing_one_fails():
    check = {"type": "schema_kept", "name": "find", "accepts": [{}]}
    assert judged(check, [request(1, system="def find(q: str)")]).verdict == "unsupported"
    assert judged(check, [request(1)]).reason == "find was never offered"


@pytest.mark.parametrize(
    ("name", "verdict"), [("findIt", "pass"), ("mcp__x__findIt", "pass"), ("find_it", "fail")]
)
def test_name_kept(name, verdict):
    check = {"type": "name_kept", "name": "findIt"}
    assert judged(check, [request(1, tools={name: {}})]).verdict == verdict


def test_described():
    events = [request(1, tools={"find": sent({"description": "At\n  most."})})]
    assert judged({"type": "described", "values": ["At most."]}, events).verdict == "pass"
    assert judged({"type": "described", "values": ["At least."]}, events).verdict == "fail"


def test_prompt_kept():
    check = {"type": "prompt_kept"}
    wrapped = judged(check, [request(1, "Task: {x}")], input="{x}")
    assert (wrapped.verdict, wrapped.measures) == ("pass", {"added_bytes": 6})
    assert "the input never" in judged(check, [request(1, "Task: x")], input="{x}").reason
    assert "the system prompt never" in judged(check, [request(1, "Go.", system="Be.")]).reason


@pytest.mark.parametrize(
    ("kind", "result", "arrived", "reason"),
    [
        ("text", 'a "b"\nc', json.dumps({"result": 'a "b"\nc'}), ""),
        ("text", "one\ntwo\nthree", "one\n...\nthree", "without 1 of its 3 lines"),
        ("text", "one\ntwo", "one two", "line breaks changed"),
        ("text", "青磁", json.dumps("青磁"), "escapes"),
        ("json", '{"a": null, "b": {"c": "007"}}', "{'a': None, 'b': {'c': '007'}}", ""),
        ("json", '{"a": 4, "b": "x"}', json.dumps('{"a":4,"b":"x"}'), ""),
        ("json", '{"a": null, "b": 1}', '{"b": 1}', 'without the member "a"'),
        ("json", '{"a": "007"}', '{"a": 7}', 'without the member "a"'),
        ("json", '{"a": 4}', '{"a": 40}', 'without the member "a"'),
        ("json", '{"a": "青磁"}', json.dumps({"a": "青磁"}), "escapes"),
    ],
)
def test_result_whole(kind, result, arrived, reason):
    tools = (ToolSpec("find", "", {}, "", result=kind),)
    check = {"type": "result_whole", "name": "find"}
    found = judged(check, [*ran(result), request(2, arrived)], tools=tools)
    assert found.verdict == ("fail" if reason else "pass")
    assert reason in found.reason


@pytest.mark.parametrize(
    ("second", "answers", "reason"),
    [
        ("Stop. K2", ["K1", "K2"], ""),
        ("Go. Stop. K2", ["K1", "K2"], "request 2 holds parts of both"),
        ("Stop. K1", ["K1", "K2"], "request 2 holds parts of both"),
        ("Stop. K2", ["K2", "K1"], "task 1 was answered with"),
        ("Stop. K2", ["K1", "K1 K2"], "task 2 was answered with"),
    ],
)
def test_runs_apart(second, answers, reason):
    check = {"type": "runs_apart", "values": ["K1", "K2"]}
    events = [request(1, "Go. K1"), request(2, second)]
    found = judged(check, events, answers, reuse=Reuse(("Stop.",)))
    assert found.verdict == ("fail" if reason else "pass")
    assert reason in found.reason


def test_additions_are_all_that_the_user_did_not_write():
    item = Item("i", "Go.", (), "Be brief.", (ToolSpec("find", "", {}, ""),))
    first = request(1, "Go. Go.", system="You are X.\nBe brief.", tools={"find": {}, "end": {}})
    history = History("seed", events=[first, *ran("K1"), request(2, "Go.", "Seen: K1")])
    assert additions(item, history) == [
        Addition("system message 1, before the system prompt", "You are X.\n"),
        Addition("user message 2, after the user's message", " Go."),
        Addition("a tool of its own, end", "\n{}"),
    ]
    later = Addition("user message 3, before a tool's result", "Seen: ")
    assert additions(item, history, 2) == [later]


def test_an_addition_cannot_drive_the_terminal():
    assert "\x1b" not in "".join(addition_lines([Addition("tool \x1b[2J", "\x1b[2J")], 1))
