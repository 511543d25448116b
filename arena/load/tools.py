"""A tool's entry in an arena, and the Python function behind it."""

import importlib.util
import inspect
import itertools
import sys
import traceback
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from arena import records
from arena.errors import UsageError, suggest
from arena.load.files import Problems
from arena.load.handlers import handler_problems
from arena.load.signatures import Handler, describe_function
from arena.scenario.items import ToolSpec
from arena.scenario.placeholders import PLACEHOLDER
from arena.schema import fits_signature, schema_problems

_serial = itertools.count()


def build_tool(raw: Any, folder: Path, place: str) -> ToolSpec:
    if isinstance(raw, dict):
        defaults: dict[str, Any] = {"parameters": {"type": "object", "properties": {}}}
        if isinstance(raw.get("handler"), str):
            function = load_handler(folder, raw["handler"], place)
            defaults = describe_function(function, place, with_schema="parameters" not in raw)
        raw = defaults | raw
    tool = records.build(ToolSpec, raw, place)
    found = _problems(tool)
    if tool.handler is not None and not found:
        found += handler_problems(load_handler(folder, tool.handler, place), tool)
    Problems(f"{place} ({tool.name}): {problem}" for problem in found).raise_if_any()
    return tool if fits_signature(tool.name, tool.parameters) else replace(tool, route="schema")


def load_handler(folder: Path, reference: str, place: str) -> Handler:
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py"):
        raise UsageError(f"{place}: handler must read 'file.py:function', not {reference!r}")
    path = folder / file
    if not path.is_file():
        raise UsageError(f"{place}: the handler's file {path} does not exist; create it")
    module = _import(path.resolve(), path.stat().st_mtime_ns)
    function: Handler | None = getattr(module, name, None)
    if not callable(function):
        names = (key for key, value in vars(module).items() if inspect.isfunction(value))
        raise UsageError(f"{place}: {path} has no function {name!r}; {suggest(name, names)}")
    return function


@cache
def _import(path: Path, modified: int) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"_arena_handlers_{next(_serial)}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.parent))  # As for a script: it may import its neighbours.
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        line = frames[-1].lineno if frames else getattr(error, "lineno", 1)
        raise UsageError(f"{path}:{line}: {type(error).__name__}: {error}; correct it") from None
    finally:
        sys.path.remove(str(path.parent))
    return module


def _problems(tool: ToolSpec) -> list[str]:
    found = [f"parameters: {problem}" for problem in schema_problems(tool.parameters)]
    if tool.parameters.get("type", "object") != "object":
        found.append('parameters must have the type "object"')
    if not tool.name:
        found.append("the name is empty; give one")
    if sum(body is not None for body in (tool.returns, tool.handler, tool.raises)) != 1:
        found.append("give exactly one of `returns`, `handler` and `raises`")
    if tool.seconds < 0:
        found.append("seconds cannot be negative")
    if tool.timeout is not None and tool.timeout <= 0:
        found.append("timeout must be above 0")
    declared = tool.parameters.get("properties")
    for kind, name in PLACEHOLDER.findall(tool.returns or tool.raises or ""):
        if kind == "args" and isinstance(declared, dict) and name not in declared:
            found.append(f"{{{{args.{name}}}}} names no parameter; {suggest(name, declared)}")
    return found
