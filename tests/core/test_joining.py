"""An item with two features runs only where the adapter has both at once."""

import re
from dataclasses import replace
from functools import cache

import pytest

from arena.errors import UsageError
from arena.load.arenas import bundled_arenas, load_arena
from arena.run.plan import Plan
from arena.subjects.entry import locked_entry
from arena.subjects.frameworks import bundled_frameworks, load_framework
from tests.support import shared, write_adapter

UNJOINED = "our adapter does not join them"
FEATURES = """
[features]
structured_output.how = "So"
agent_reuse.how = "So"
approval = { how = "So", entry = "gate.py" }
durable_approval = { how = "So", entry = "gate.py" }
conversation = { how = "So", entry = "talk.py" }
mcp = { how = "So", entry = "remote.py" }
skills = { how = "So", entry = "shelf.py", leaves_out = ["structured_output"] }
tracing = { how = "So", entry = "spans.py", also_serves = ["mcp", "agent_reuse"] }
code_execution = { how = "So", entry = "code.py" }
code_time_limit = { how = "So", entry = "timed.py" }
cancellation = { how = "So", part = "stops.py", env = { STOPS = "1" } }
tool_timeout = { how = "So", part = "clock.py", requirements = "one.txt" }
history_summary = { how = "So", part = "brief.py", requirements = "one.txt", env = { B = "2" } }
history_trimming = { how = "So", part = "cut.py", requirements = "other.txt" }
team_handoff = { how = "So", part = "crew.py", apart = { "cancel*" = "A crew cannot be stopped" } }
team_pipeline = { how = "So", part = "crew.py", leaves_out = ["structured_output"] }
a2a_1_0 = { how = "So", entry = "server.py", also_serves = ["team_*"] }
"""


def framework(folder, features=FEATURES):
    write_adapter(folder, "", features)
    for name in re.findall(r'"(\w+\.(?:py|txt))"', FEATURES):
        (folder / name).touch()
    return load_framework(folder)


@pytest.fixture
def planned(tmp_path, small_arena):
    def planned(needs, gated=False):
        entry = locked_entry(framework(tmp_path / "mine"))
        (trial,) = Plan((entry,), (load_arena(small_arena),)).trials()
        tools = tuple(replace(tool, approval=gated) for tool in trial.item.tools)
        return replace(trial, item=replace(trial.item, needs=tuple(needs.split()), tools=tools))

    return planned


@pytest.mark.parametrize(
    ("needs", "module"),
    [
        ("structured_output agent_reuse", "adapter.py"),
        ("structured_output mcp", "remote.py"),
        ("mcp tracing", "spans.py"),
        ("agent_reuse tracing", "spans.py"),
        ("approval conversation", "gate.py"),
        ("code_time_limit code_execution", "timed.py"),
        ("cancellation agent_reuse tool_timeout", "adapter.py clock.py stops.py"),
        ("team_handoff a2a_1_0", "server.py crew.py"),
    ],
)
def test_the_first_module_that_serves_every_need_is_taken(planned, needs, module):
    trial = planned(needs)
    assert (trial.unsupported(), " ".join(trial.modules)) == (None, module)


@pytest.mark.parametrize(
    "needs",
    [
        *("conversation mcp", "structured_output skills", "agent_reuse mcp", "mcp cancellation"),
        *("team_pipeline structured_output", "history_summary history_trimming"),
    ],
)
def test_a_pair_that_no_module_serves_is_put_down_to_the_adapter(planned, needs):
    pair, _, why = planned(needs).unsupported().partition(": ")
    assert set(pair.split(" with ")) == set(needs.split())
    assert why.startswith(UNJOINED)


def test_parts_bring_their_lock_and_their_variables(planned):
    trial = planned("cancellation tool_timeout history_summary")
    manifest = trial.entry.manifest
    assert (trial.unsupported(), manifest.lock_of(*trial.modules)) == (None, "one.txt")
    assert manifest.env_of(*trial.modules) == {"STOPS": "1", "B": "2"}


def test_a_pair_that_the_framework_cannot_build_has_its_reason(planned):
    reason = planned("cancellation team_handoff").unsupported()
    assert reason == "team_handoff with cancellation: A crew cannot be stopped"


def test_what_the_framework_lacks_is_said_first(planned):
    assert planned("conversation mcp memory").unsupported().startswith("memory: ")


def test_a_gate_that_is_only_on_offer_is_added_where_it_can_be(planned):
    assert planned("", gated=True).needs == ("approval", "durable_approval")
    trial = planned("mcp", gated=True)
    assert (trial.unsupported(), trial.needs) == (None, ("mcp",))


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ('leaves_out = ["skills"]', "speaks of an `entry`"),
        ('entry = "remote.py"\nalso_serves = ["skils"]', "unknown feature 'skils'"),
        ('entry = "remote.py"\nalso_serves = ["skills"]\nleaves_out = ["skills"]', "is in both"),
        ('entry = "remote.py"\npart = "gate.py"', "keep one"),
        ('part = "absent.py"', "absent.py is not beside it"),
        ('apart = { aproval = "No" }', "unknown feature 'aproval'"),
        ('apart = { approval = "" }', "say why"),
    ],
)
def test_a_declaration_that_can_mean_nothing_is_refused(tmp_path, keys, problem):
    with pytest.raises(UsageError, match=problem):
        framework(tmp_path / "mine", f'[features.mcp]\nhow = "So"\n{keys}')


@cache
def arenas():
    """An item that the explorer made for one framework may join what another's adapter does not."""
    return tuple(load_arena(path) for name, path in bundled_arenas().items() if name != "explored")


@pytest.mark.parametrize("name", bundled_frameworks())
def test_every_bundled_adapter_joins_what_the_bundled_items_need(name):
    entry = locked_entry(load_framework(bundled_frameworks()[name]))
    trials = Plan((entry,), arenas(), profiles=("stock", "tuned")).trials()
    assert [each.key for each in trials if UNJOINED in (each.unsupported() or "")] == []


def test_the_control_passes_the_outside_pairs(run):
    names = ("feature-pairs", "subagent-approval", "gate-with-mcp-or-tracing", "rules-with-mcp")
    arenas = ",".join(str(shared(f"cases/{name}")) for name in names)
    trials = run("-f", "baseline", "-a", arenas, "--profile", "tuned").trials
    assert [trial["verdict"] for trial in trials] == ["pass"] * 11
