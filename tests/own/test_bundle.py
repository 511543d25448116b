"""Source that is copied into a reproduction must mean what it meant."""

import ast
import builtins
import importlib
import random
import re
import symtable
from dataclasses import fields
from types import SimpleNamespace

import pytest

from arena import adapter
from arena.history.events import LegEnded
from arena.history.record import History
from arena.judge.evidence import Evidence
from arena.load.arenas import load_arena
from arena.model.names import MOCK_MODELS
from arena.repro.branches import without_dead_branches
from arena.repro.bundle import Bundle
from arena.repro.document import program
from arena.repro.literals import literal
from arena.repro.parts import scenario
from arena.repro.shapes import Assertion
from arena.run.plan import Trial
from arena.run.task import Models
from arena.subjects.entry import locked_entry
from arena.subjects.frameworks import bundled_frameworks, load_framework
from tests.support import ROOT

MODULES = {
    "main": """
from json import dumps as show
from . import other
from .other import run as inner

def unused(): return "unused"

# Kept with its function.
def run(label="é"):
    scale = other.scale(2)
    from .other import dumps
    return show([label, "é", inner(), scale, dumps(), [run for run in "a"], use(other)])

def use(module): return module.FACTOR
""",
    "other": """
FACTOR = 3
def scale(number): return number * FACTOR
def run(): return f"{scale(1)}"
def dumps(): return "mine"
""",
}


def test_names_that_clash_or_are_hidden_are_kept_apart(tmp_path):
    for name, source in MODULES.items():
        (tmp_path / f"{name}.py").write_text(source, encoding="utf-8")
    bundle = Bundle({"own": tmp_path})
    bundle.keep(root := ("own.main", "run"))
    text, scope = "\n".join([*bundle.imports(), *bundle.sections().values()]), {}
    exec(text, scope)
    assert ast.literal_eval(scope[bundle.names()[root]]()) == ["é", "é", "3", 6, "mine", ["a"], 3]
    assert "# Kept with its function." in text
    assert "unused" not in text


PARTS = {
    "main": """
from contextlib import ExitStack

STORED = {"approval", "conversation"}
class Base: name = "base"

def tools(task):
    if task.needs & STORED:
        from .stored import tools
        yield from tools()

def run(task):
    with ExitStack() as stack:
        stack.enter_context(task.on_cancel(print))
        if any(need.startswith("team_") for need in task.needs):
            from .teams import tools as own

            with task.on_cancel(print):
                return [*tools(task), *own()]
    return leftover
""",
    "teams": """
from .main import Base
class Team(Base): pass
def tools(): return [Team.name]
""",
    "stored": "import absent\ndef tools(): return absent.tools",
}


def test_only_the_parts_that_are_reached_are_copied(tmp_path):
    for name, source in PARTS.items():
        (tmp_path / f"{name}.py").write_text(source)
    bundle = Bundle({"own": tmp_path}, {"task.needs": ("team_handoff",), "task.on_cancel": None})
    bundle.keep(("own.main", "run"))
    text, scope = "\n".join([*bundle.imports(), *bundle.sections().values()]), {}
    exec(text, scope)
    assert scope["run"](None) == ["base"]
    assert not re.search("absent|on_cancel|ExitStack|leftover", text)


def block(draw, depth):
    tests = ["task.on", "not task.on", "task.free", "task.on and task.free", "task.wire == 'a'"]
    tests += ["task.free or task.on", "not task.on or task.free", "task.wire != 'a'"]
    tests += ["task.wire is None", "task.wire is not None and task.free"]
    tests += ["task.free and (task.on or task.wire == 'a')", "out.append(0) or task.on"]
    tests += ["task.on and (late := task.free)", "task.wire and (task.free or not out) and task.on"]
    lines = []
    for _ in range(draw.randint(1, 3)):
        if depth and draw.random() < 0.6:
            heads = [
                f"{word} {draw.choice(tests)}:" for word in ["if", *["elif"] * draw.randint(0, 2)]
            ]
            for head in heads + ["else:"] * draw.randint(0, 1):
                lines += [head, *(f"    {line}" for line in block(draw, depth - 1))]
        else:
            number = draw.randrange(10**6)
            choice = f"out += [{number}] if {draw.choice(tests)} else []"
            lines += ["# why", draw.choice([f"out.append({number})", choice, f"return {number}"])]
    return lines


def test_dropping_dead_branches_changes_no_behaviour():
    draw, shortened = random.Random(1), 0
    for _ in range(150):
        source = "\n    ".join(["def f(task, out):", *block(draw, 2)]) + "\n"
        on, wire = draw.random() < 0.5, draw.choice(["a", "b", None])
        pruned = without_dead_branches(source, {"task.on": on, "task.wire": wire})
        shortened += len(pruned) < len(source)
        for free in (True, False):
            results = []
            for text in (source, pruned):
                exec(text, scope := {})
                results.append(
                    (scope["f"](SimpleNamespace(on=on, wire=wire, free=free), out := []), out)
                )
            assert results[0] == results[1], f"{source}\n{pruned}"
    assert shortened > 75


def value(draw, depth):
    if depth and draw.random() < 0.7:
        members = [value(draw, depth - 1) for _ in range(draw.randint(0, 4))]
        return draw.choice([members, {str(each): each for each in members}])
    text = "".join(draw.choices("a\"'\\\n\0é\u2028\udc80😀", k=draw.randint(0, 30)))
    return draw.choice([text, None, True, 2**70, -0.5])


def test_literals_read_back():
    draw = random.Random(2)
    for _ in range(300):
        data = value(draw, 3)
        assert ast.literal_eval(literal(data).encode().decode()) == data


@pytest.mark.parametrize(
    "name",
    [name for name, each in bundled_frameworks().items() if not load_framework(each).manifest.node],
)
def test_every_adapter_is_copied_with_no_name_left_undefined(name):
    entry = locked_entry(load_framework(bundled_frameworks()[name]))
    arena = load_arena(ROOT / "docs/refund_desk")
    for profile, wire in (("stock", entry.manifest.wires[0]), ("tuned", entry.manifest.wires[-1])):
        trial = Trial(entry, arena, arena.items[0], profile, wire, False, 1)
        seen = Evidence(trial.item, History("seed", events=[LegEnded(0, 1, "answer")]))
        text = program(trial, seen, Models(MOCK_MODELS), Assertion("", "ending", "observed"))
        table = symtable.symtable(text, name, "exec")
        defined = {each.get_name() for each in table.get_symbols() if each.is_local()}
        assert set(globals_used(table)) - defined - set(vars(builtins)) == set()
        assert not re.search(r"^\s*(from|import) (arena|frameworks|\.)", text, re.M)


@pytest.mark.parametrize(
    "name", ["Answer", "Decision", "Paused", "Pending", "Role", "Team", "Usage"]
)
def test_a_stand_in_has_the_fields_of_the_adapter_api(name, monkeypatch):
    def members(kind):
        return [(each.name, each.default) for each in fields(kind)]

    for blank, value in {"TASK": {"model": {}}, "TOOL_FIELDS": [], "words": set()}.items():
        monkeypatch.setattr(scenario, blank, value, raising=False)
    worker = importlib.import_module("arena.repro.parts.worker")
    assert members(getattr(worker, name)) == members(getattr(adapter, name))


def test_the_stand_in_for_the_policy_has_all_its_names():
    def names(path):
        nodes = ast.walk(ast.parse((ROOT / path).read_text()))
        found = {each.name for each in nodes if isinstance(each, ast.FunctionDef | ast.ClassDef)}
        return {name for name in found if name[0] != "_"} - {"bounded"}

    assert names("arena/repro/parts/no_rules.py") == names("frameworks/shared/policy.py")


def globals_used(table):
    yield from (each.get_name() for each in table.get_symbols() if each.is_global())
    for child in table.get_children():
        yield from globals_used(child)
