"""What a handler takes from the trial, and whether it can take its tool's calls."""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from functools import cache
from types import FunctionType
from typing import Any, get_origin

from arena.load.signatures import INJECTED, Handler, hint_of, is_injected, is_scalar
from arena.scenario.items import ToolSpec
from arena.schema import parameters

_ANY_NAME = ".*"


def injected(function: Handler, tool: ToolSpec) -> dict[str, str]:
    """The parameters that the trial fills, each with what it gets: `state` or `random`."""
    taken, declared = inspect.signature(function).parameters, parameters.declared(tool.parameters)
    return {
        name: value
        for name, value in INJECTED.items()
        if name in taken and name not in declared and not is_scalar(hint_of(function, name))
    }


def handler_problems(function: Handler, tool: ToolSpec) -> Iterator[str]:
    try:
        taken = inspect.signature(function).parameters
    except (TypeError, ValueError):
        yield "the handler's parameters cannot be read; wrap it in a plain function"
        return
    schema, filled = tool.parameters, injected(function, tool)
    declared, required = parameters.declared(schema), parameters.required(schema, schema)
    named = {n for n, p in taken.items() if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    if all(each.kind is not each.VAR_KEYWORD for each in taken.values()):
        for name in sorted(declared.keys() - named):
            yield f"the handler cannot take the argument {name!r}; give it that parameter"
        if parameters.invites_others(schema):
            yield "the schema allows further arguments; give the handler a `**rest` parameter"
    for name, each in taken.items():
        if name in INJECTED and name in declared and _means_the_trials(function, name, tool):
            other = next(n for n in INJECTED if n != name and INJECTED[n] == INJECTED[name])
            yield (
                f"the argument {name!r} collides with the trial's {INJECTED[name]}, which the "
                f"handler takes under that name; to keep both, call the trial's `{other}`"
            )
        elif each.default is not each.empty or each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            continue
        elif name not in named:
            yield f"the handler's {name!r} cannot be passed by name; remove the `/` after it"
        elif name not in required and name not in filled:
            lack = "require" if name in declared else "declare"
            yield (
                f"the handler needs {name!r}, which the schema does not {lack}; "
                "give it a default, or make it a required parameter of the tool"
            )


def drawn_by(function: Handler, tool: ToolSpec) -> set[str]:
    """Patterns for the names that it can give `random`. In doubt, any name."""
    names = {name for name, value in injected(function, tool).items() if value == "random"}
    if not names:
        return set()
    nodes = _nodes(function)
    uses = [n for n in nodes if isinstance(n, ast.Name) and n.id in (*names, "locals", "vars")]
    calls = [n for n in nodes if isinstance(n, ast.Call) and n.func in uses and len(n.args) == 1]
    if not nodes or len(calls) < len(uses):  # It may hand `random` on to other code.
        return {_ANY_NAME}
    return {_pattern(call.args[0]) for call in calls}


def _pattern(name: ast.expr) -> str:
    if isinstance(name, ast.JoinedStr):
        return "".join(map(_pattern, name.values))
    return re.escape(str(name.value)) if isinstance(name, ast.Constant) else _ANY_NAME


def _means_the_trials(function: Handler, name: str, tool: ToolSpec) -> bool:
    """By its hint, or with none by its use: no argument can be called, and no text has keys."""
    if INJECTED[name] == "state" and parameters.may_be_object(tool.parameters, name):
        return False
    if (hint := hint_of(function, name)) is not Any:
        if INJECTED[name] == "random":
            return (get_origin(hint) or hint) is Callable
        return is_injected(name, hint)
    for node in _nodes(function):
        match node:
            case (
                ast.Call(func=ast.Name(id=used))
                | ast.Subscript(value=ast.Name(id=used), slice=ast.Constant(value=str()))
                | ast.Attribute(value=ast.Name(id=used), attr="get" | "setdefault" | "update")
            ) if used == name:
                return True
    return False


def _nodes(function: Handler) -> list[ast.AST]:
    """Empty unless the source is all that runs, which a decorator puts in doubt."""
    if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
        return []
    return _parsed(function)


@cache
def _parsed(function: FunctionType) -> list[ast.AST]:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, SyntaxError, IndexError):
        return []
    return list(ast.walk(tree)) if getattr(tree, "name", "") == function.__name__ else []
