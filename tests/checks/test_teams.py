import asyncio
import json
from pathlib import Path

import pytest

from arena.features.teams.keys import RoleSpec, TeamSpec
from arena.history.events import ModelReply
from arena.history.record import History
from arena.model.mock import Mock
from arena.model.placement import Lost
from arena.run.driver import open_trial
from arena.scenario.items import Item, ToolSpec
from arena.scenario.written import assemble
from arena.wire.conversation import Call, Message, OfferedTool, Request
from tests.checks.histories import judged, request

ROLES = (RoleSpec("clerk", "", "File it.", ("find",)), RoleSpec("buyer", "", "Buy it."))
TEAM, TOOLS = TeamSpec("handoff", ROLES), (ToolSpec("find", "", {}, ""),)
TEXT = {"type": "string"}


def clerk(number, *texts, **options):
    return request(number, *texts, system="File it.", **options)


def buyer(number, *texts, **options):
    return request(number, *texts, system="Buy it.", **options)


FAILED = [clerk(1, "No errors, please."), buyer(2), ModelReply(2, 2, 400, faulty=True)]
TOLD = {"type": "role_told", "role": "buyer", "value": "K1"}
SURFACES = {"type": "failure_surfaces", "role": "buyer"}


@pytest.mark.parametrize(
    ("check", "events", "reason"),
    [
        ({"type": "roles_ran"}, [clerk(1), buyer(2), clerk(3)], ""),
        ({"type": "roles_ran"}, [clerk(1)], "never reached buyer"),
        ({"type": "roles_ran"}, [buyer(1), clerk(2)], "began in the order"),
        ({"type": "roles_ran", "ordered": False}, [buyer(1), clerk(2)], ""),
        (TOLD, [clerk(1), buyer(2, "K1")], ""),
        (TOLD, [clerk(1, "K1"), buyer(2)], "buyer was never told"),
        ({"type": "tools_kept_to_roles"}, [clerk(1, tools={"find": {}}), buyer(2)], ""),
        ({"type": "tools_kept_to_roles"}, [buyer(1, tools={"find": {}})], "buyer was offered"),
        (SURFACES, [*FAILED, clerk(3, "No errors, please.", "The buyer failed.")], ""),
        (SURFACES, [*FAILED, clerk(3, "No errors, please.", "None")], "without being told"),
        (SURFACES, FAILED, "reported as a success"),
    ],
)
def test_checks(check, events, reason):
    found = judged(check, events, team=TEAM, tools=TOOLS)
    assert found.verdict == ("fail" if reason else "pass")
    assert reason in found.reason


def offer(name, required=None, **properties):
    schema = {"properties": properties, "required": required or list(properties)}
    return OfferedTool(name, "", schema)


def driver():
    async def opened():
        item = assemble(id="i", input="", checks=(), tools=TOOLS, team=TEAM)
        return open_trial(item, Path(), History("seed"), Mock(), None)[1][0]

    return asyncio.run(opened())


def rendered(*tools):
    call = driver().respell(Request("m", (), tools), Call("1", "buyer", '{"task": "Go."}'))
    return call.name, json.loads(call.arguments)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        (offer("transfer_to_buyer"), {}),
        (offer("buyer", input=TEXT), {"input": "Go."}),
        (
            offer("buyer", task=TEXT, extra={"anyOf": [{"type": "object"}, {"type": "null"}]}),
            {"task": "Go.", "extra": None},
        ),
        (offer("transfer_to_agent", agent_name=TEXT), {"agent_name": "buyer"}),
        (
            offer("delegate_work", task=TEXT, context=TEXT, coworker=TEXT),
            {"task": "Go.", "context": "Go.", "coworker": "buyer"},
        ),
        (
            offer("Spawn", ["prompt"], prompt=TEXT, subagent_type=TEXT, model=TEXT),
            {"prompt": "Go.", "subagent_type": "buyer"},
        ),
    ],
)
def test_a_delegation_is_rendered_from_the_tools_on_offer(tool, arguments):
    decoys = offer("find", agent=TEXT), offer("transfer_to_clerk"), offer("final_answer", a=TEXT)
    assert rendered(*decoys, tool) == (tool.name, arguments)


def test_delegating_is_preferred_to_asking_and_code_needs_no_tool():
    tools = offer("ask", coworker=TEXT), offer("delegate", coworker=TEXT)
    assert rendered(*tools)[0] == "delegate"
    assert rendered() == ("buyer", {"task": "Go."})
    with pytest.raises(Lost, match="no tool that passes work to buyer"):
        rendered(offer("find"))


@pytest.mark.parametrize(
    ("parameter", "listed", "by_id"),
    [("other_agent_id", "buyer", True), ("member_id", "other", False), ("agent", "buyer", False)],
)
def test_a_recipient_is_given_by_id_where_one_is_wanted_and_listed(parameter, listed, by_id):
    first, second = (f"agent-{n * 8}-0000-4000-8000-{n * 12}" for n in "ab")
    system = Message("system", f"Ask the buyer.\n- clerk ({first})\n- {listed} ({second})")
    asked = Request("m", (system,), (offer("send", **{parameter: TEXT}),))
    call = driver().respell(asked, Call("1", "buyer", "{}"))
    assert json.loads(call.arguments) == {parameter: second if by_id else "buyer"}


def test_a_role_is_known_by_its_instructions():
    def script(system, user):
        return driver().script_for(Request("m", (Message("system", system), Message("user", user))))

    assert script("Buy it.", "File it.") == "buyer"
    assert script("Your member says: Buy it. You: File it.", "") == "main"
    assert script("", "File it. Buy it.") == "buyer"
    with pytest.raises(Lost):
        script("", "")


def test_an_unsound_team_is_explained():
    team = TeamSpec("pipeline", (*ROLES, RoleSpec("Head clerk", "", "File it. Now.", ("fnid",))))
    tools = (*TOOLS, ToolSpec("buyer", "", {}, ""))
    problems = "\n".join(
        team.misfits(Item("i", "", (), tools=tools, scripts={"main": (), "buyer": ()}))
    )
    for part in ("'buyer' is taken", "lower-case", "part of another", "needs a script", "'fnid'"):
        assert part in problems
