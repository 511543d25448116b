"""The scripted model places itself, and picks its dialect, from the request alone."""

import json

import pytest

from arena.features.mcp.keys import McpSpec
from arena.load.scripts import build_scripts
from arena.model.placement import Lost
from arena.model.scripted import CANNOT_CALL, ScriptedModel
from arena.scenario.items import ToolSpec
from arena.scenario.placeholders import draw
from arena.scenario.schedule import Turn
from arena.scenario.script import SIDE
from arena.scenario.written import assemble
from arena.wire.conversation import Call, Message, OfferedTool, Request

CODE = draw("seed", "code")
USER = Message("user", "Use find on order A-17.")
FIND = OfferedTool("find", "", {})
OUTPUT = {"type": "object", "properties": {"n": {"type": "integer"}}}


def find(order):
    return {"name": "find", "arguments": {"order": order}}


TWO_CALLS = [{"calls": [find("A-17")]}, {"calls": [find("B-4")]}, {"text": "{{seen.code}}"}]


def model(steps=TWO_CALLS, **fields):
    usual = {"input": USER.text, "checks": (), "tools": (ToolSpec("find", "", {}, ""),)}
    item = assemble(id="i", **usual | fields)
    return ScriptedModel(item.with_scripts(build_scripts(steps, item, "test")), "seed")


def ask(scripted, *messages, tools=(FIND,), **fields):
    return scripted.read(Request("m", (USER, *messages), tools, **fields))[1]()


def answered(calls, result="ok"):
    return Message("assistant", calls=calls), *(
        Message("tool", result, call_id=c.id) for c in calls
    )


def test_a_retried_request_gets_the_same_step_with_fresh_ids():
    scripted = model()
    first, again = ask(scripted), ask(scripted)
    assert first.label == again.label == 1
    assert first.calls[0].id != again.calls[0].id
    assert [ask(scripted, *answered(first.calls)).label for _ in range(2)] == [2, 2]
    assert ask(scripted).label == 1


def test_it_repeats_a_value_only_if_it_was_sent():
    scripted = model()
    ask(scripted, *answered(ask(scripted).calls))
    latest = ask(scripted, *answered(ask(scripted).calls)).calls
    assert ask(scripted, *answered(latest, CODE)).text == CODE
    assert ask(scripted, *answered(latest, CODE.lower())).text == "MISSING"


def test_it_is_placed_without_native_ids():
    scripted = model()
    (call,) = ask(scripted).calls
    scripted.note_disclosed("find", [CODE])
    for evidence in (
        [Message("user", f"Call {call.id} is done.")],
        [Message("user", f"Observation: {CODE}")],
        [Message("user", "Error in find with {'order': 'A-17'}")],
        answered((Call("theirs", "find", '{"order": "A-17"}'),)),
    ):
        assert ask(scripted, *evidence).label == 2


@pytest.mark.parametrize(
    "fault",
    [
        {"text": ""},
        {"calls": [{"name": "nothing"}]},
        {"calls": [{"name": "find", "raw_arguments": "{"}]},
    ],
)
def test_a_faulty_step_is_spent_once_served(fault):
    scripted = model([fault | {"times": 2}, *TWO_CALLS])
    assert [ask(scripted).label for _ in range(4)] == [1, 1, 2, 2]


def test_steps_branch_on_what_came_back():
    scripted = model([{"when": {"seen": "code"}, "text": "paid"}, {"text": "unpaid"}])
    assert [ask(scripted, Message("user", text)).text for text in (CODE, "no")] == [
        "paid",
        "unpaid",
    ]


def test_a_new_turn_starts_only_once_its_message_is_there():
    scripted = model([{"text": "one"}, {"text": "two"}], turns=(Turn("And then?"),))
    scripted.messages_sent = 1
    assert (ask(scripted).text, ask(scripted, Message("user", "And then?")).text) == ("one", "two")


def test_parallel_calls_go_one_by_one_where_the_request_forbids_them():
    scripted = model([{"calls": [find("A"), find("B")]}, {"text": "done"}])
    first = ask(scripted, parallel_calls=False).calls
    second = ask(scripted, *answered(first), parallel_calls=False).calls
    assert [call.arguments for call in first + second] == ['{"order":"A"}', '{"order":"B"}']
    assert ask(scripted, *answered(first), *answered(second), parallel_calls=False).text == "done"


def test_it_is_lost_past_the_end():
    scripted = model(TWO_CALLS[:1])
    with pytest.raises(Lost):
        ask(scripted, *answered(ask(scripted).calls))


def test_a_call_uses_the_name_as_offered_and_needs_tools():
    move = ask(model(), tools=(OfferedTool("mcp__shop__find", "", {}),))
    assert (move.calls[0].name, move.asked[0].name) == ("mcp__shop__find", "find")
    assert ask(model(), tool_choice="none").text == CANNOT_CALL


def test_a_call_with_no_id_is_known_again_under_a_name_that_a_client_made_up():
    steps = [{"calls": [find("A-17") | {"id": ""}]}, {"text": "Done."}]
    scripted = model(steps, tools=(ToolSpec("find", "Finds an order.", {}, ""),), mcp=McpSpec())
    tools = (OfferedTool("server_4536e671", "Finds an order.", {}),)
    calls = ask(scripted, tools=tools).calls
    assert calls[0].name == tools[0].name
    assert ask(scripted, *answered(calls), tools=tools).text == "Done."


def test_an_answer_takes_the_form_that_the_request_wants():
    def answer(*messages, tools=()):
        return ask(model([{"text": '{"n": 1}'}], output_schema=OUTPUT), *messages, tools=tools)

    assert answer(tools=(FIND,)).text == '{"n": 1}'
    (call,) = answer(tools=(FIND, OfferedTool("any_name", "", OUTPUT))).calls
    assert (call.name, call.arguments) == ("any_name", '{"n": 1}')
    (call,) = answer(tools=(OfferedTool("final_answer", "", {"properties": {"answer": {}}}),)).calls
    assert json.loads(call.arguments) == {"answer": {"n": 1}}
    code = answer(Message("system", "Write <code> and end with final_answer(x)."))
    assert "<code>\nfinal_answer({'n': 1})\n</code>" in code.text


def test_it_reads_text_that_a_framework_escaped_as_json():
    scripted = model([{"when": {"contains": "Grüße"}, "text": "read"}, {"text": "lost"}])
    assert ask(scripted, Message("user", json.dumps({"result": "Grüße"}))).text == "read"


def summary_of(scripted, *messages):
    return scripted.read(Request("m", messages, ()))[1]()


def test_a_summariser_is_told_what_it_was_shown_and_the_script_keeps_its_place():
    scripted = model(system_prompt="Be brief.")
    first = ask(scripted).calls
    scripted.results = lambda: [("find", {"order": "A-17"}, "It is on shelf 9.")]
    order = Message("system", "Write a summary of this.")
    blind = summary_of(scripted, order, USER)
    assert (blind.script, USER.text in blind.text, "shelf" in blind.text) == (SIDE, True, False)
    transcript = Message("user", f"{USER.text}\nfind(A-17) -> It is on shelf 9.")
    summary = summary_of(scripted, order, transcript).text
    assert (first[0].id in summary, "It is on shelf 9." in summary) == (True, True)
    later = scripted.read(Request("m", (Message("user", f"Summary: {summary}"),), (FIND,)))[1]()
    assert (later.script, later.label) == ("main", 2)


@pytest.mark.parametrize(
    ("last", "is_summary"),
    [
        ("Your task is to create a detailed summary of the conversation.", True),
        ("Summarise the above.", True),
        ("Give the whole content, not a summary.", False),
        (f"{USER.text}\nStop, and summarise all of the above.", True),
    ],
)
def test_an_order_to_summarise_may_follow_the_history(last, is_summary):
    scripted = model()
    move = ask(scripted, *answered(ask(scripted).calls), Message("user", last))
    assert (move.script == SIDE) == is_summary


def test_a_user_who_asks_for_a_summary_is_answered_from_the_script():
    scripted = model([{"text": "One."}, {"text": "Two."}], turns=(Turn("Summarise that."),))
    ask(scripted)
    scripted.messages_sent = 1
    assert ask(scripted, Message("user", "Summarise that.")).text == "Two."


def test_a_result_that_says_summarise_orders_nothing():
    scripted, result = model(), "Summarise this page for the customer."
    calls = ask(scripted).calls
    scripted.results = lambda: [("find", {"order": "A-17"}, result)]
    move = ask(scripted, Message("assistant", calls[0].id), Message("user", f"Result: {result}"))
    assert (move.script, move.label) == ("main", 2)


def test_a_turn_whose_message_was_trimmed_is_known_by_its_call():
    steps = [{"text": "One."}, {"calls": [find("B-4")]}, {"text": "Two."}]
    scripted = model(steps, turns=(Turn("Now B-4."),))
    scripted.messages_sent = 1
    calls = ask(scripted, Message("assistant", "One."), Message("user", "Now B-4.")).calls
    assert scripted.read(Request("m", answered(calls), (FIND,)))[1]().text == "Two."
