"""A check that cannot fail is refused, and a key is honoured or refused."""

import pytest

from arena.errors import UsageError
from arena.features.memory.keys import Conversation, Conversations
from arena.load.arenas import load_arena
from arena.scenario.items import Item
from tests.support import write_arena

CONFIG = """
[[tools]]
name = "book"
description = "Book a room."
returns = "Room {{random.room}}."
[tools.parameters]
type = "object"
required = ["nights"]
properties.nights.type = "integer"
properties.note.type = "string"
properties.guests = { type = "array", items = { "$ref" = "#/$defs/Guest" } }
properties.extras.type = "object"
"$defs".Guest = { type = "object", properties.name.type = "string" }

[[tools]]
name = "charge"
description = "Charge a card."
returns = "Charged."
approval = true
parameters = { type = "object", properties.euros.type = "integer" }
"""
HANDLERS = """
def fixed(random):
    return random("key") + random(f"door_{1}")

def passing(random):
    return str(list(map(random, "ab")))
"""


def calls(name, **arguments):
    return {"calls": [{"name": name, "arguments": arguments}]}


def check(kind, **keys):
    return {"checks": [{"type": kind, **keys}]}


def never(**arguments):
    return check("tool_not_used", name="book", arguments=arguments)


def kill(at, **keys):
    return {"kills": [{"at": at, **keys}]}


def handler(name):
    return {"tools": ["book", {"handler": f"code.py:{name}", "description": "Mine."}]}


def script(*steps):
    return {"script": list(steps)}


BOOK, CHARGE, DONE = calls("book", nights=2), calls("charge", euros=90), {"text": "Done."}
BUSY = {"status": 503}
PAYING = script(BOOK, CHARGE, DONE)
YES = {"approvals": [{"approve": True}]}
ROLES = [{"name": n, "description": n, "instructions": f"Be {n}."} for n in ("host", "maid")]
TEAM = {
    "team": {"style": "pipeline", "roles": ROLES},
    "script": {"main": [DONE], "maid": [DONE]},
}
REUSE = {"reuse": {"inputs": ["Again."]}, "script": {"main": [DONE], "run2": [DONE]}}
SKILLS = {"skills": [{"name": "linen", "description": "On linen.", "body": "Fold it."}]}
AGAIN = {"turns": [{"message": "Again."}]}


@pytest.fixture
def write(tmp_path):
    def write(keys):
        item = {"id": "stay", "input": "Book it.", "checks": [], **keys}
        steps = item.pop("script", [BOOK, DONE])
        folder = write_arena(tmp_path / "inn", [item], steps and {"stay": steps}, CONFIG)
        (folder / "code.py").write_text(HANDLERS)
        return folder

    return write


@pytest.fixture
def load(write):
    return lambda keys: load_arena(write(keys)).items


def refusal(load, keys):
    with pytest.raises(UsageError) as caught:
        load(keys)
    (problem,) = caught.value.problems
    assert "dataset.jsonl:1: " in problem or "mock_script.json: 'stay' " in problem
    return problem


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (check("tool_not_used", name="boko"), "did you mean 'book'?"),
        (check("tool_used", name="boko", times=0), "not a tool of this item"),
        (check("name_kept", name="boko"), "not a tool of this item"),
        (check("allowed_calls", calls=[{"name": "boko", "arguments": {}}]), "not a tool"),
        (check("allowed_calls", calls=[{"name": "book", "arguments": {"x": [1]}}]), "argument 'x'"),
        (check("result_whole", name="charge"), "never calls 'charge'"),
        (check("paused", name="book", times=0), "not gated"),
        (check("paused", name="charge", times=-1), "cannot be negative"),
        (check("tool_used", name="book", times=0, turn=2), "no turn 2"),
        (never(nihgts=2), "did you mean 'nights'?"),
        (never(nights=2, guests=[{"nmae": "Al"}]), "no argument 'guests[0].nmae'"),
        (never(note="late"), "compared whole"),
        (never(nights="2"), "compared whole"),
        (check("schema_kept", name="book", rejects=[{"nihgts": "x"}]), "rejects[0]"),
        (check("schema_kept", name="book", accepts=[{}], or_in_words=["x"]), "`rejects`"),
        (
            check("tool_used", name="book", arguments={"nights": 1, "ntoe": ""})
            | {"answer": "Done.", "script": None},
            "did you mean 'note'?",
        ),
        (check("contains", value=""), "is empty"),
        (check("call_order", names=[]), "is empty"),
        (check("withheld", values=[]), "is empty"),
        (check("described", values=["a", ""]), "an empty text"),
        *((check("regex", pattern=p), "any answer") for p in ("", "x*", "a|", "^.*", "(?s)^.*$")),
        *((check("json_schema", schema=s), "any value") for s in (True, {}, {"title": "T"})),
        (check("model_calls", min=0), "no bound"),
        (check("model_calls", min=3, max=2), "above `max`"),
        (check("number", value=1, tolerance=-1), "cannot be negative"),
        (check("json_path_equals", path="a", value="1", tolerance=1), "is a number"),
        (check("state_equals", path="a", value=1), "takes `state`"),
        (check("attempts", max=3), "too few faults"),
        (check("attempts", max=2) | script(BUSY, DONE), "too few faults"),
        (check("waits", seconds=1) | script(BUSY, DONE), "429"),
        (check("waits", seconds=0), "above 0"),
        (check("timeout_kept") | {"limits": {"request_seconds": 1}}, "a step that waits"),
        (check("step_limit_kept"), "goes past"),
        (check("survives_kill"), "`kills`"),
        (check("context_kept"), "a `context`"),
        (check("context_kept") | {"context": {"a": 1}, "tools": []}, "a call of a tool"),
        (check("fallback_used"), "fallback"),
        (check("skills_listed"), "`skills`"),
        (check("reruns_alike"), "`reruns`"),
        (check("all_listed") | {"tools": []}, "a tool"),
        (check("roles_ran"), "a `team`"),
        (check("role_told", role="miad", value="x") | TEAM, "did you mean 'maid'?"),
        (check("failure_surfaces", role="maid") | TEAM, "a fault"),
        (check("tools_kept_to_roles") | TEAM | {"tools": []}, "every role has every tool"),
        (check("runs_apart", values=["a"]) | REUSE, "1 for 2 tasks"),
        (check("disclosed_on_request", value="x", subject="linnen") | SKILLS, "'linen'?"),
    ],
)
def test_a_check_that_cannot_fail_or_names_nothing(load, keys, words):
    assert words in refusal(load, keys)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (check("not_contains", value="{{random.rom}}"), "did you mean 'room'?"),
        (check("not_contains", value="{{random.kye}}") | handler("fixed"), "did you mean 'key'?"),
        *(
            (check("not_contains", value=text), "write {{random.room}}")
            for text in ("{{ random.room }}", "{random.room}", "{{randon.room}}", "{{seen.room}}")
        ),
        (check("not_contains", value="{{args.nights}}"), "not filled here"),
        ({"input": "Book {{random.room}}."}, "input: {{random.room}} is not filled here"),
        (script(BOOK, {"text": "{{random.room}}"}), "step 2.text: {{random.room}} is not filled"),
        (script(BOOK, {"text": "{{seen.rom}}"}), "draws the random value 'rom'"),
        (script(DONE | {"when": {"unseen": "rom"}}, DONE), "step 1.when"),
        ({"approvals": [{"approve": True, "edit": {"euros": "{{random.room}}"}}]}, "not filled"),
        (
            {"tools": [{"name": "book", "description": "", "returns": "{{ random.room }}"}]},
            "tools[0].returns",
        ),
    ],
)
def test_a_placeholder_that_would_have_no_value(load, keys, words):
    assert words in refusal(load, keys)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (script(BOOK | {"times": 2}, DONE), "only on a faulty step"),
        (script(DONE | {"body": "x"}), "add `status`"),
        (script(DONE | {"code": "x"}), "add `status`"),
        (script(BUSY | {"code": "x", "body": "y"}), "keep one"),
        (script(BUSY | {"cut": "drop"}), "belongs to a reply"),
        (script(DONE | {"seconds": -1}), "cannot be negative"),
        (script(DONE | {"chunk_seconds": 1}) | {"stream": False}, "needs a stream"),
        (script(DONE | {"turn": 1}), "no turn 1"),
        (script(DONE | {"when": {"model": "fallback"}}, DONE), '"fallback": true'),
        (script(DONE | {"when": {"lacks": ""}}, DONE), "empty text"),
        (script(DONE, BOOK, DONE), "step 2 of the script 'main' is never served"),
        ({"script": {"main": [DONE], "run2": [DONE]}}, "no role or task follows"),
        ({"faults": [BUSY | {"after": "charge"}]}, "faults[0]: a fault comes after 'charge'"),
        (kill("request", step=1, tool="book"), "remove `tool`"),
        (kill("reply", step=1) | script(BUSY, DONE), "no reply to kill at"),
        (kill("effect", step=2, tool="book"), "step 2 does not call book"),
        (kill("effect", tool="book", hold=-1), "cannot be negative"),
        (kill("effect", tool="book", after="charge") | PAYING, "not called by then"),
        (kill("effect", tool="charge") | PAYING, "always refused"),
        (
            kill("call", tool="charge")
            | PAYING
            | {"approvals": [{"approve": True, "arguments": {"euros": 9}}]},
            "always refused",
        ),
        ({"kills": "sweep", "tags": ["smoke:efect-1"]}, "did you mean 'effect-1'?"),
        ({"kills": "sweep", "reruns": {}}, "remove `kills`"),
        ({"approvals": [{"approve": False, "edit": {"euros": 1}}]}, "remove `edit`"),
        ({"approvals": [{"approve": True, "edit": {"eruos": 1}}]}, "did you mean 'euros'?"),
        ({"approvals": [{"approve": True, "arguments": {"eruos": 1}}]}, "did you mean 'euros'?"),
        ({"approvals": [{"approve": True, "tool": "chrage"}]}, "did you mean 'charge'?"),
        (YES | {"mock_only": True}, "never calls a gated tool"),
        ({"delivery": "race"}, "`delivery` needs a pause"),
        ({"resume_wire": "messages"}, "`resume_wire` needs a pause"),
        ({"accept": []}, "`accept` is empty"),
        ({"mcp": {}, "tools": [{"name": "book", "idempotent": True}]}, "has no id"),
        ({"mcp": {"dies_in": "book"}, "tools": ["book"]} | script(DONE), "never calls"),
        (REUSE | AGAIN, "does not go with `turns`"),
        (REUSE | kill("request", step=1), "does not go with `kills`"),
        ({"reuse": {}}, "reuse.inputs is empty"),
        ({"reruns": {"seconds": 0}}, "above 0"),
        (TEAM | {"system_prompt": "Be kind."}, "`instructions`"),
        ({"sandbox": {"seconds": 2}}, "submits none"),
        ({"skills": [SKILLS["skills"][0] | {"files": {"SKILL.md": ""}}]}, "`body`"),
    ],
)
def test_a_key_that_would_do_nothing(load, keys, words):
    assert words in refusal(load, keys)


def cancel(at, **keys):
    return {"cancel": {"at": at, "message": "Stop.", **keys}} | script(BOOK, DONE, DONE)


def deploy(**keys):
    return {"deploy": keys} | PAYING | YES


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (cancel("call", tool="charge"), "a cancel at 'call' needs a `tool` that the script calls"),
        (cancel("request"), "needs a `step`"),
        (cancel("request", step=3), "must land in the first turn"),
        (cancel("reply", step=1), '"stream": true'),
        (cancel("call", tool="book", message=" "), "`message` is empty"),
        (cancel("result", tool="book") | {"mcp": {}}, "a served tool's result cannot be timed"),
        ({"deploy": {}}, "needs a second leg"),
        (deploy() | {"delivery": "same_process"}, "needs a second leg"),
        (deploy(removes=["chrage"]), "did you mean 'charge'?"),
        (deploy(renames={"charge": "book"}), "empty or taken"),
        (deploy(requires={"book": ["nights"]}), "no optional argument 'nights'"),
        (deploy(upgrade_from="1.0"), "run with --upgrade-from"),
        (deploy(removes=["charge"]) | {"mcp": {}}, "an item with `mcp`"),
        ({"tools": [{"name": "book", "timeout": 0}]}, "timeout must be above 0"),
        ({"compaction": {"by": "trimming"}}, "add the check compacted"),
        (check("compacted"), "add `compaction`"),
    ],
)
def test_an_upset_that_could_not_happen(load, keys, words):
    assert words in refusal(load, keys)


@pytest.mark.parametrize(
    ("keys", "words"), [({"insist": True}, "`insist` needs"), ({"reply": "Hm."}, "its `reply`")]
)
def test_a_key_of_a_conversation_that_would_do_nothing(keys, words):
    talks = [Conversation("al"), Conversation("al", action="erase", **keys)]
    found = Conversations(tuple(talks)).problems(Item("i", "Hello.", ()))
    (problem,) = (each for each in found if each.startswith("conversations["))
    assert words in problem


@pytest.mark.parametrize(
    "keys",
    [
        check("tool_not_used", name="charge"),
        never(nights=3, note=None, extras={"any": 1}),
        never(nights="2", pets=1) | script(calls("book", nights="2", pets=1), DONE),
        never(note="x") | script({"calls": [{"name": "book", "raw_arguments": '{"no'}]}, DONE),
        *(check("regex", pattern=p) for p in (r"\A\s*\Z|x", r"(?s)\A(?!.*14)", "^.*$", ".")),
        check("json_schema", schema={"const": {}}),
        check("attempts"),
        check("attempts", max=9) | script(BUSY),
        check("survives_kill") | {"kills": "sweep"},
        check("survives_kill") | PAYING | YES | {"delivery": "after_kill"},
        check("contains", value="{{random.door_7}}") | handler("fixed"),
        check("contains", value="{{random.a}}") | handler("passing"),
        check("request_contains", value="{{args.x}}") | {"input": "Keep {{args.x}} as it is."},
        {"input": "{{ title }} {random: 1} {args.nights} {{ random.choice(rooms) }}"},
        {"description": "Says {{random.room}}."},
        YES,
    ],
)
def test_a_sound_item_loads(load, keys):
    load(keys)


def outline(item):
    return [step.status or step.text or step.calls[0].name for step in item.steps]


def test_faults_join_a_written_script_and_kills_stay_with_their_steps(load):
    faults = [BUSY | {"after": "book"}, {"status": 429}]
    kills = [{"at": "effect", "tool": "book", "step": 1}, {"at": "request", "step": 2}]
    (item,) = load({"faults": faults, "kills": kills})
    assert outline(item) == [429, "book", 503, "Done."]
    assert ([each.step for each in item.schedule.kills], item.scripted_only) == ([2, 4], True)


def test_a_fault_may_name_its_turn(load):
    (item,) = load(AGAIN | script(DONE, BOOK, DONE) | {"faults": [BUSY | {"turn": 1}]})
    assert outline(item) == ["Done.", 503, "book", "Done."]
    assert [step.turn for step in item.steps] == [0, 1, 1, 1]


def test_a_fault_beside_a_script_is_served(write, run):
    result = run("-f", "baseline", "-a", write({"faults": [BUSY | {"after": "book"}]}))
    replies = result.events(result.only, "model_reply")
    assert [reply["status"] for reply in replies][:2] == [200, 503]


def test_a_sweep_names_the_written_steps(load):
    items = {item.id: item for item in load({"faults": [BUSY], "kills": "sweep"})}
    assert len(items) == 7
    assert items["stay.effect-1"].schedule.kills[0].step == 2


def test_a_sweep_leaves_out_the_points_that_no_run_comes_to(load):
    items = load(script(BUSY, CHARGE, DONE) | {"kills": "sweep"})
    points = [item.id.removeprefix("stay.") for item in items]
    assert points == ["request-1", "request-2", "reply-2", "request-3", "reply-3"]


@pytest.mark.parametrize(
    ("steps", "last"), [([BOOK], "Room {{seen.room}}."), ([BOOK, DONE], "Done.")]
)
def test_an_answer_ends_a_written_script_that_has_none(load, steps, last):
    (item,) = load(script(*steps) | {"answer": "Room {{random.room}}."})
    assert outline(item) == ["book", last]
