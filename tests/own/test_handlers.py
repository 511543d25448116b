"""A handler must be able to take its tool's calls, and keeps the trial's values beside them."""

import asyncio

import pytest

from arena.endpoints.toolbox import Toolbox
from arena.errors import HarnessError, UsageError
from arena.history.events import ToolCall
from arena.history.record import History
from arena.load.tools import build_tool
from arena.scenario.placeholders import draw

TEXT = {"type": "string"}
PLACE = {"properties": {"town": TEXT, "state": TEXT}, "required": ["town", "state"]}
TOWN = {"properties": {"town": TEXT}, "required": ["town"]}


@pytest.fixture
def tool(tmp_path):
    def build(signature, schema=None, body="return 'ok'"):
        source = f"from collections.abc import Callable\ndef ship({signature}):\n    {body}\n"
        (tmp_path / "code.py").write_text(source)
        raw = {"handler": "code.py:ship", "description": "Ship."}
        given = {"parameters": {"type": "object"} | schema} if schema else {}
        return build_tool(raw | given, tmp_path, "here")

    return build


def call(folder, tool, **arguments):
    async def run():
        box = Toolbox(folder, History("seed"), lambda *_: None)
        return await box.run(tool, ToolCall(0, 1, tool.name, arguments)), box.state

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("signature", "schema", "body", "words"),
    [
        ("state: dict, **rest", PLACE, "pass", "'state' collides .* `trial_state`"),
        ("town, state", PLACE, "state['town'] = town", "'state' collides"),
        ("random: Callable", {"properties": {"random": TEXT}}, "pass", "`trial_random`"),
        ("random=None", {"properties": {"random": TEXT}}, "random('x')", "`trial_random`"),
        ("town", PLACE, "pass", "cannot take the argument 'state'"),
        ("", {"allOf": [TOWN]}, "pass", "cannot take the argument 'town'"),
        ("town", {"properties": {"town": TEXT}}, "pass", "needs 'town', .* does not require"),
        ("town, zip", TOWN, "pass", "needs 'zip', .* does not declare"),
        ("town, state: str", TOWN, "pass", "needs 'state', .* does not declare"),
        ("town, /, **rest", TOWN, "pass", "cannot be passed by name"),
        ("town", TOWN | {"additionalProperties": TEXT}, "pass", "allows further arguments"),
    ],
)
def test_a_handler_that_cannot_take_a_sound_call_is_refused(tool, signature, schema, body, words):
    with pytest.raises(UsageError, match=rf"here \(ship\): .*{words}"):
        tool(signature, schema, body)


@pytest.mark.parametrize(
    ("signature", "schema"),
    [
        ("town, state", PLACE),
        ("**rest", PLACE),
        ("town, state, random, zip=None", TOWN),
        ("town: 'Nowhere', state: 'Nowhere'", TOWN),
        ("state: dict", {"properties": {"state": {"type": "object"}}, "required": ["state"]}),
        ("town, state=None", {"anyOf": [TOWN, PLACE]}),
    ],
)
def test_a_handler_that_can_is_not(tool, signature, schema):
    tool(signature, schema)


@pytest.mark.parametrize("schema", [None, PLACE])
def test_the_long_names_keep_both(tool, tmp_path, schema):
    body = "trial_state[town] = state; return trial_random('label')"
    ship = tool("town: str, state: str, trial_state: dict, trial_random", schema, body)
    assert list(ship.parameters["properties"]) == ["town", "state"]
    ran, state = call(tmp_path, ship, town="Reno", state="NV")
    assert (ran.result, state) == (draw("seed", "label"), {"Reno": "NV"})


def test_a_sound_call_that_cannot_be_bound_is_our_error(tool, tmp_path):
    with pytest.raises(HarnessError, match=r"code\.py:ship cannot take a call .*'zip'"):
        call(tmp_path, tool("town", TOWN), town="Reno", zip="89501")


@pytest.mark.parametrize(
    ("body", "arguments"), [("return 'ok'", {}), ("return town + 1", {"town": "Reno"})]
)
def test_a_bad_call_or_a_fault_in_the_body_is_the_tools_error(tool, tmp_path, body, arguments):
    ran, _ = call(tmp_path, tool("town", TOWN, body), **arguments)
    assert ran.failed
    assert ran.result.startswith("TypeError")
