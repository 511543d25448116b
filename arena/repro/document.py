"""The text of a reproduction."""

import ast
import json
import re
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from arena import paths
from arena.errors import UsageError
from arena.features.rules.keys import Rules
from arena.judge.evidence import Evidence
from arena.load.files import read_text
from arena.report.text import shortened, visible
from arena.repro.bundle import Bundle, Symbol
from arena.repro.facts import facts_of, unused_parts
from arena.repro.literals import literal, side_by_side
from arena.repro.refusals import reader_imports
from arena.repro.scenario import scenario_of
from arena.repro.shapes import Assertion
from arena.repro.sources import names_in
from arena.repro.task import LIMITS_TOOLS, MAKES_TOOLS
from arena.repro.typed import typed_functions
from arena.run.plan import Trial
from arena.run.task import Models

_PARTS = "arena.repro.parts"
_SERVER = ("model", "server", "cancel", "mcp", "observations", "schema", "wire", "rules")
_TYPED = "frameworks.shared.typed"
_FOR_LINTERS = re.compile(r"  # (type: ignore\[[\w-]+\]|noqa: \w+)$", re.MULTILINE)
_GUIDE = (
    "Run it with `uv run FILE`. It needs no key, and talks only to its own server on 127.0.0.1. "
    "It exits with 1 while the fault shows, with 0 once it is gone, and with 2 if the run goes "
    "wrong in another way. `--verbose` shows the framework's output. To try a fix, change the pin "
    "above, or use the Python of your own environment. The framework's code is in the last part."
)
_RESTARTED = (
    "The framework does not claim to store a run as it goes, so after a kill the job is started "
    "again from its input."
)


def header(trial: Trial, pins: Sequence[str], expected: str, observed: str) -> str:
    """Comments, so that no text of a model's or a user's can end a string."""
    entry, item = trial.entry, trial.item
    minors = sorted(int(version.split(".")[1]) for version in entry.manifest.python)
    pythons = f">=3.{max(11, minors[0])},<3.{minors[-1] + 1}" if minors else ">=3.11"
    rows = side_by_side([f"{json.dumps(pin)}," for pin in pins], 96)
    lines = ["/// script", f'requires-python = "{pythons}"', "dependencies = ["]
    lines += [*(f"  {row}" for row in rows), "]", "///"]
    way = f"{trial.wire} wire{', streamed' if trial.stream else ''}, {trial.profile} settings"
    paragraphs = [
        f"{entry.manifest.title} {entry.version} ({way}): {trial.arena.name}/{item.id}",
        item.description,
        _RESTARTED * trial.restarted,
        f"Expected: {shortened(expected, 300)}",
        f"Observed: {observed}",
        _GUIDE,
    ]
    for paragraph in filter(None, paragraphs):
        # A comment that starts with /// would be read as more metadata.
        wrapped = textwrap.wrap(visible(paragraph), 97)
        lines += ["", *(" " * line.startswith("///") + line for line in wrapped)]
    return "".join(f"# {line}".rstrip() + "\n" for line in lines)


def program(trial: Trial, seen: Evidence, models: Models, assertion: Assertion) -> str:
    sources, perform = {f"{_PARTS}.entry": _entry(trial)}, (f"{_PARTS}.entry", "perform")
    if not Rules.find(trial.item):
        sources["frameworks.shared.policy"] = _part_source("no_rules")
    code, words = _framework_code(trial, sources, perform)
    if code.pop(_TYPED, None):
        sources[_TYPED] = typed_functions(trial.item, "\n".join(code.values()))
        _, words = _framework_code(trial, sources, perform)
    scenario = scenario_of(trial, seen, models, assertion, words)
    scenario["ASYNC"] = "async def" in sources[perform[0]]
    stand_ins = "Answer, Decision, Model, Paused, Pending, Role, Task, Team, Tool, Usage"
    adapter_api = read_text(paths.PACKAGE / "adapter" / "__init__.py")
    cancellation = read_text(paths.PACKAGE / "adapter" / "cancellation.py")
    sources |= {
        "arena.adapter.cancellation": f"{cancellation}\nfrom {_PARTS}.worker import post",
        f"{_PARTS}.scenario": _filled(scenario) + reader_imports(scenario["RULES"] or trial.wire),
        f"{_PARTS}.check": _check(assertion),
        "arena.adapter": f"{adapter_api}\nfrom {_PARTS}.worker import {stand_ins}",
    }
    bundle = _bundle(trial, sources, scenario)
    main, guard = (f"{_PARTS}.driver", "main"), (f"{_PARTS}.worker", "only_loopback")
    for root in (perform, main, guard):  # The framework code has the first choice of names.
        bundle.keep(root)
    names, sections, (standard, others) = bundle.names(), bundle.sections(), bundle.imports()

    def take(*modules: str) -> list[str]:
        found = [name for m in modules for name in sections if m in name.split(".")[1:]]
        return [sections.pop(name) for name in found if name.startswith("arena.")]

    parts = [
        standard,
        _part("1. The scenario, and what is expected", take("scenario", "check")),
        _part("2. The replay server", take(*_SERVER)),
        _part("3. The processes under test", take("adapter", "worker", "driver")),
        f'if __name__ == "__main__":\n    sys.exit({names[main]}())\n\n'
        "# Only the processes under test come this far.\n"
        "os.setsid()  # So that a kill takes whatever the framework has started.\n"
        f"sys.addaudithook({names[guard]})",
        others,
        sections.pop(_TYPED, ""),
        _part("4. The framework code", list(sections.values())),
    ]
    return _FOR_LINTERS.sub("", "\n\n\n".join(filter(None, parts)) + "\n")


def _framework_code(
    trial: Trial, sources: Mapping[str, str], root: Symbol
) -> tuple[dict[str, str], set[str]]:
    """Its text by module, and what it may want of a task."""
    bundle = _bundle(trial, sources, {})
    bundle.keep(root)
    code = {name: text for name, text in bundle.sections().items() if not name.startswith("arena.")}
    text = "\n".join(code.values())
    words, tool = names_in(text), bundle.names().get(("arena.adapter.tool", "Tool"))
    if tool and re.search(rf"\b{tool}\(|class \w+\({tool}\)", text):
        words.add(MAKES_TOOLS)
    if re.search(r"(?<!model)\.timeout\b", text):
        words.add(LIMITS_TOOLS)
    return code, words


def _part(title: str, sections: list[str]) -> str:
    return f"# {f' Part {title} ':=^98}\n\n" + "\n\n\n".join(filter(None, sections))


def _part_source(name: str) -> str:
    return read_text(Path(__file__).with_name("parts") / f"{name}.py")


def _filled(scenario: Mapping[str, Any]) -> str:
    def assignment(blank: re.Match[str]) -> str:
        return f"{blank[1]} = {literal(scenario[blank[1]], used=len(blank[1]) + 3)}"

    blanks = _part_source("scenario")
    values = re.sub(
        r"^([A-Z_]+): .*$", assignment, blanks.partition("\n# The rest only")[0], flags=re.M
    )
    return f"{values}\nfrom .check import check\nfrom .entry import perform\n"


def _check(assertion: Assertion) -> str:
    stopped = '    if "answer" not in ending:\n        return ended_well(ending), ending\n'
    validator = "from arena.schema import violations\n" * ("violations(" in assertion.test)
    return (
        f"import json, re\n{validator}from .driver import ended_well\n"
        "from .rules import schema_read\n"
        "from .model import *\nfrom .observations import *\nfrom .server import approved, calls\n"
        f"def check(ending):\n{stopped * assertion.of_an_answer}"
        f"    observed = {assertion.observed}\n    return {assertion.test}, observed\n"
    )


def _entry(trial: Trial) -> str:
    """Calls `run`, with the result of `build` if it takes an agent."""
    file = trial.entry.framework.folder / trial.modules[0]
    bundle, module = _bundle(trial, {}, {}), f"adapter.{file.stem}"
    run, build = (bundle.definition(module, name) for name in ("run", "build"))
    if run is None:
        raise UsageError(f"{file}: defines no run(); name the trial's adapter with --adapter")
    plain = isinstance(run, ast.FunctionDef | ast.AsyncFunctionDef) and len(run.args.args) < 2
    agent = f"{'await ' * isinstance(build, ast.AsyncFunctionDef)}build(task), "
    call = f"run({'' if plain or build is None else agent}task)"
    define, wait = ("async def", "await ") if isinstance(run, ast.AsyncFunctionDef) else ("def", "")
    return f"from {module} import build, run\n{define} perform(task):\n    return {wait}{call}\n"


def _bundle(trial: Trial, sources: Mapping[str, str], scenario: Mapping[str, Any]) -> Bundle:
    # The file changes TURNS as it runs.
    facts = {f"scenario.{name}": value for name, value in scenario.items() if name != "TURNS"}
    folders = {"arena": paths.PACKAGE, "frameworks": paths.FRAMEWORKS}
    folders["adapter"] = trial.entry.framework.folder
    return Bundle(folders, facts | facts_of(trial), sources, unused_parts(trial))
