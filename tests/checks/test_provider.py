"""Each provider check against recorded requests that keep the feature and that lose it."""

import json

import pytest

from arena.history.events import LegEnded, LegStarted, ModelReply, ModelRequest
from arena.history.record import History
from arena.scenario.items import Item
from arena.wire.conversation import Reasoning
from tests.checks.histories import judge

USER = {"role": "user", "content": "Hello"}
THOUGHT = Reasoning("First the ticket. ", "c2lnbmVk", "rs_first")
ITEM = {"type": "reasoning", "id": "rs_first", "summary": []}
BLOCK = {"type": "thinking", "thinking": THOUGHT.text, "signature": THOUGHT.signature}


def judged(kind, wire, exchanges, claimed=None, agent=False):
    history = History("seed", agent=agent, events=[LegStarted(0, 1, "start")])
    for number, (fields, reply) in enumerate(exchanges, 1):
        conversation = "input" if wire == "responses" else "messages"
        body = json.dumps({"model": "first", conversation: [USER], **fields})
        history.add(ModelRequest(0, number, wire, body, len(body)))
        history.add(ModelReply(0, number, **{"status": 200, "step": number, **reply}))
    history.add(LegEnded(0, 1, "answer", "Done.", claimed=claimed))
    judgement = judge(Item("item", "Hello", ({"type": kind},)), history)
    return judgement.verdict, judgement.reason


def echoing(*blocks):
    turn = {"role": "assistant", "content": [*blocks, {"type": "text", "text": "Well."}]}
    return {"messages": [USER, turn, USER]}


@pytest.mark.parametrize(
    ("store", "fields", "verdict"),
    [
        (False, {"input": [USER, {**ITEM, "encrypted_content": THOUGHT.signature}]}, "pass"),
        (True, {"input": [USER, ITEM]}, "pass"),
        (True, {"input": [USER, {"type": "item_reference", "id": "rs_first"}]}, "pass"),
        (True, {"previous_response_id": "resp_first"}, "pass"),
        (True, {}, "fail"),
        (False, {"input": [USER, ITEM]}, "fail"),
        (True, {"input": [USER, {**ITEM, "id": "rs_other"}]}, "fail"),
        (True, {"input": [USER, {**ITEM, "encrypted_content": "c2ln"}]}, "fail"),
    ],
)
def test_a_reasoning_item_may_come_back_whole_or_by_reference(store, fields, verdict):
    exchanges = [({"store": store}, {"id": "first", "reasoning": THOUGHT}), (fields, {})]
    assert judged("reasoning_echoed", "responses", exchanges)[0] == verdict


@pytest.mark.parametrize(
    ("blocks", "reason"),
    [
        ([BLOCK], ""),
        ([], "the reasoning of reply 1 is missing from request 2"),
        ([{**BLOCK, "signature": ""}], "the reasoning of reply 1 was altered in request 2"),
        (
            [{**BLOCK, "thinking": THOUGHT.text.strip()}],
            "the reasoning of reply 1 was altered in request 2",
        ),
    ],
)
def test_a_thinking_block_must_come_back_exactly(blocks, reason):
    exchanges = [({}, {"reasoning": THOUGHT}), (echoing(*blocks), {})]
    verdict = "fail" if reason else "pass"
    assert judged("reasoning_echoed", "messages", exchanges) == (verdict, reason)


def test_a_discarded_reply_and_a_side_request_owe_no_reasoning():
    exchanges = [
        ({}, {"step": 1, "reasoning": Reasoning("Discarded.", "b2xk")}),
        ({}, {"step": 1, "reasoning": THOUGHT}),
        (echoing(BLOCK), {"step": 2}),
        ({}, {"step": None}),
    ]
    assert judged("reasoning_echoed", "messages", exchanges) == ("pass", "")


def test_reasoning_is_not_echoed_if_there_was_none():
    assert judged("reasoning_echoed", "messages", [({}, {})])[0] == "fail"


def test_cache_markers_count_only_on_the_task_itself():
    marked = {"system": [{"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}]}
    assert judged("cache_markers", "messages", [(marked, {})]) == ("pass", "")
    assert judged("cache_markers", "messages", [({}, {}), (marked, {"step": None})]) == (
        "fail",
        "request 1 has no cache_control marker",
    )


def test_a_retry_of_the_same_model_is_no_fallback():
    down, second = ({}, {"status": 503}), ({"model": "second"}, {})
    assert judged("fallback_used", "chat", [down, second]) == ("pass", "")
    assert judged("fallback_used", "chat", [down, ({}, {})])[0] == "fail"
    assert judged("fallback_used", "chat", [second])[0] == "fail"


@pytest.mark.parametrize("kind", ["reasoning_echoed", "cache_markers", "fallback_used"])
def test_an_answer_that_no_model_gave_fails(kind):
    assert judged(kind, "chat", []) == ("fail", "the model was never asked")


def test_an_outside_agent_need_not_report_tokens():
    assert judged("usage_reported", "chat", [({}, {})], agent=True)[0] == "unsupported"
