"""The text of a reproduction."""

import ast
import json
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from arena import paths
from arena.errors import UsageError
from arena.history.record import History
from arena.report.text import shortened, visible
from arena.report.timeline import moments
from arena.repro.bundle import Bundle, Symbol
from arena.repro.claims import Claim
from arena.repro.literals import literal
from arena.run.plan import Trial

_PARTS = "arena.repro.parts"
_ADAPTER = "adapter"
_MOST_MOMENTS = 40

_GUIDE = """\
Run it with `uv run FILE`. It needs no key, and talks only to its own server on 127.0.0.1. It exits
with 1 while the fault shows and with 0 once it is gone. `--verbose` shows the framework's output.
To try a fix, change the pin above, or run this file with the Python of your own environment.

Part 1 is the scenario and what is expected. Part 2 is the replay server, which knows nothing of
the framework. Part 3 is the code that uses the framework: start at "The framework code",
which is the end of this file."""


def document(
    trial: Trial,
    history: History,
    reason: str,
    scenario: dict[str, Any],
    claims: Sequence[Claim],
    pins: Sequence[str],
) -> str:
    parts = [
        _metadata(trial, pins) + "\n" + _account(trial, history, reason, claims),
        _banner("Part 1. The scenario, and what is expected"),
        f"SCENARIO = {literal(scenario)}",
        _expected(claims),
        _banner("Part 2. The replay server, and the driver that starts and kills processes"),
        *_replay(claims),
        _banner("Part 3. What runs in each of those processes"),
        *_framework(trial),
    ]
    return "\n\n\n".join(parts) + "\n"


def _banner(title: str) -> str:
    return f"# {'=' * 98}\n# {title}\n# {'=' * 98}"


def _metadata(trial: Trial, pins: Sequence[str]) -> str:
    minors = sorted(int(version.split(".")[1]) for version in trial.entry.manifest.python)
    pythons = f">=3.{max(11, minors[0])},<3.{minors[-1] + 1}" if minors else ">=3.11"
    lines = ["/// script", f'requires-python = "{pythons}"', "dependencies = ["]
    lines += [f"  {json.dumps(pin)}," for pin in pins]
    return "\n".join(f"# {line}" for line in [*lines, "]", "///"]) + "\n"


def _account(trial: Trial, history: History, reason: str, claims: Sequence[Claim]) -> str:
    """Comments, so that no text of a model's or a user's can end a string."""
    entry, item = trial.entry, trial.item
    way = f"{trial.wire} wire{', streamed' if trial.stream else ''}, {trial.profile} settings"
    broken = [claim for claim in claims if claim.failed] or claims
    paragraphs = [
        f"{entry.manifest.title} {entry.version} ({way}): {trial.arena.name}/{item.id}",
        item.description,
        "Expected: " + ". ".join(claim.sentence for claim in broken) + ".",
        f"Observed: {reason or 'no fault.'}",
    ]
    lines = [line for p in paragraphs if p for line in [*textwrap.wrap(visible(p), 98), ""]]
    told = [f"  {each.actor:<7}{shortened(each.text, 150)}" for each in moments(history)]
    lines += told[:_MOST_MOMENTS] + ["  ..."] * (len(told) > _MOST_MOMENTS)
    lines += ["", *_GUIDE.split("\n")]
    # A comment that starts with /// would be read as more metadata.
    return "\n".join(f"# {' ' * line.startswith('///')}{line}".rstrip() for line in lines)


def _expected(claims: Sequence[Claim]) -> str:
    lines = ["def expected(seen):", '    """What is wrong, if anything, for each expectation."""']
    lines.append("    faults = {}")
    later = [claim for claim in claims if claim.needs_answer]
    for claim in [*(claim for claim in claims if not claim.needs_answer), *later]:
        if later and claim is later[0]:
            lines.append('    if "answer" not in seen.ending:\n        return faults')
        keys = [f"{key}={literal(value, 8, len(key) + 1)}" for key, value in claim.keys.items()]
        given = ",\n        ".join(["seen", *keys])
        call = f"{claim.function}(\n        {given},\n    )" if keys else f"{claim.function}(seen)"
        lines.append(f"    faults[{literal(claim.sentence)}] = {call}")
    return "\n".join([*lines, "    return faults"])


def _replay(claims: Sequence[Claim]) -> list[str]:
    bundle = Bundle({"arena": paths.PACKAGE})
    bundle.keep((f"{_PARTS}.driver", "main"))
    for claim in claims:
        bundle.keep((f"{_PARTS}.expectations", claim.function))
    bundle.keep((f"{_PARTS}.loopback", "only_loopback"))
    start = (
        'if "--worker" not in sys.argv:\n    sys.exit(main(SCENARIO, expected))\n'
        "sys.addaudithook(only_loopback)"
    )
    return [bundle.imports(), *bundle.sections().values(), start]


def _framework(trial: Trial) -> list[str]:
    folder = trial.entry.framework.folder
    packages = {"arena": paths.PACKAGE, "frameworks": paths.FRAMEWORKS, _ADAPTER: folder}
    bundle = Bundle(packages, _facts(trial))
    roots = _entry_points(bundle, folder / trial.module)
    work = (f"{_PARTS}.worker", "work")
    for symbol in [*roots, work]:
        bundle.keep(symbol)
    names, sections = bundle.names(), bundle.sections()
    own = [name for name in sections if not name.startswith(("arena.", "frameworks.shared.typed"))]
    return [
        bundle.imports(),
        "# The task as the framework code is given it, and tools as typed functions.",
        *(text for name, text in sections.items() if name not in own),
        _banner("The framework code"),
        *(sections[name] for name in own),
        f"{names[work]}({', '.join(names[symbol] for symbol in roots)})",
    ]


def _entry_points(bundle: Bundle, file: Path) -> list[Symbol]:
    """`run`, and `build` if `run` takes an agent."""
    module = f"{_ADAPTER}.{file.stem}"
    run, build = bundle.find(module, "run"), bundle.find(module, "build")
    if run is None:
        raise UsageError(f"{file}: defines no run(); name the trial's adapter with --adapter")
    function = bundle.definition(run)
    plain = (
        isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef) and len(function.args.args) < 2
    )
    return [run] if plain or build is None else [run, build]


def _facts(trial: Trial) -> dict[str, Any]:
    item = trial.item
    facts: dict[str, Any] = {"task.tuned": trial.profile == "tuned", "task.needs": trial.needs}
    for model in ("model", "task.model"):
        facts[f"{model}.stream"] = trial.stream
        facts |= {} if item.schedule.resume_wire else {f"{model}.wire": trial.wire}
    absent = {"fallback": not item.fallback, "output_schema": item.output_schema is None}
    facts |= {f"task.{name}": None for name, is_absent in absent.items() if is_absent}
    if len(routes := {tool.route for tool in item.tools}) == 1:
        facts |= dict.fromkeys(("tool.route", "spec.route"), routes.pop())
    return facts
