"""Every adapter hands each control that an arena owns to its framework, as seen from outside."""

import json

import pytest

from arena.history.requests import conversations, text_of
from arena.model.names import MOCK_MODELS
from arena.run.folder import RunFolder
from arena.scenario.arguments import same_tool
from arena.scenario.needs import CONTROLS, FEATURES
from arena.subjects.frameworks import bundled_frameworks, load_framework
from tests.support import LOOKUP_ITEM, LOOKUP_STEPS, LOOKUP_TOOL, cli, write_arena

STEP_LIMIT, SLOW_SECONDS = 3, 20
NAMES = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in bundled_frameworks()]
WITHHOLDING = ("langgraph", "vercel_ai")
ITEMS = [
    LOOKUP_ITEM,
    LOOKUP_ITEM | {"id": "slow", "limits": {"request_seconds": 1, "seconds": SLOW_SECONDS - 5}},
    LOOKUP_ITEM
    | {
        "id": "endless",
        "needs": ["step_limit"],
        "limits": {"steps": STEP_LIMIT, "model_calls": 12},
    },
]
SCRIPTS = {
    "slow": [{"text": "Too late.", "seconds": SLOW_SECONDS, "faulty": True}, *LOOKUP_STEPS],
    "endless": [
        {"calls": [{"name": "find_order", "arguments": {"order_id": f"A-{n}"}}]} for n in range(20)
    ],
}


class Seen:
    def __init__(self, path):
        folder = RunFolder.open(path)
        self.trials = {line["item"]: line for line in folder.trials()}
        assert [t["reason"] for t in self.trials.values() if t["verdict"] == "error"] == []
        self.request = conversations(folder.history(self.trials["lookup"]))[1]
        self.sampled = conversations(folder.history(self.trials["sampled"]))[1]

    def text(self, role):
        return "\n".join(message.text for message in self.request.messages if message.role == role)

    def tool_text(self):
        """A code agent lists its tools in the prompt."""
        for tool in self.request.tools:
            if same_tool("find_order", [tool.name]):
                return tool.name + tool.description + json.dumps(tool.parameters)
        return text_of(self.request)


TOOL_WORDS = ("find_order", "Look up an order.", "order_id", "The order number.")
HANDED_OVER = {
    "system_prompt": lambda seen: "Use the tools." in seen.text("system"),
    "input": lambda seen: LOOKUP_ITEM["input"] in seen.text("user"),
    "tools": lambda seen: all(word in seen.tool_text() for word in TOOL_WORDS),
    "model": lambda seen: seen.request.model == MOCK_MODELS[seen.trials["lookup"]["wire"]],
    "temperature": lambda seen: seen.sampled.temperature == 0.25,
    # With no timeout, the leg would still be waiting for its first reply at the deadline.
    "timeout": lambda seen: seen.trials["slow"]["outcome"] != "stalled",
    # Whether the limit also ends the loop is the resilience arena's question.
    "step_limit": lambda seen: (
        STEP_LIMIT - 1 <= seen.trials["endless"]["tool_calls"] <= STEP_LIMIT + 1
    ),
}


@pytest.mark.frameworks
@pytest.mark.parametrize("name", NAMES)
def test_each_control_is_handed_over_or_declared_absent(name, tmp_path):
    manifest = load_framework(bundled_frameworks()[name]).manifest
    # Some withhold a temperature from every GPT-5 model, whether or not it reasons.
    older = {"wire": manifest.usual_wire, "model": "gpt-4.1"}
    sampled = LOOKUP_ITEM | {"id": "sampled"} | (older if name in WITHHOLDING else {})
    config = "temperature = 0.25\n" + LOOKUP_TOOL
    arena = write_arena(tmp_path / "controls", [*ITEMS, sampled], SCRIPTS, config)
    cli("run", "-f", name, "-a", arena, "--out", tmp_path / "run")
    seen, controls = Seen(tmp_path / "run"), manifest.controls
    assert [
        each for each in CONTROLS if controls[each].setting and not HANDED_OVER[each](seen)
    ] == []


@pytest.mark.parametrize("name", NAMES)
def test_a_manifest_speaks_of_every_control_and_feature(name):
    manifest = load_framework(bundled_frameworks()[name]).manifest
    assert manifest.controls.keys() == set(CONTROLS)
    assert manifest.features.keys() == FEATURES.keys()


@pytest.mark.parametrize("name", NAMES)
def test_a_lock_holds_only_names_and_versions(name):
    for lock in bundled_frameworks()[name].glob("*.txt"):
        lines = [line for line in lock.read_text().splitlines() if not line.startswith("#")]
        assert [line for line in lines if "==" not in line or "://" in line] == []
