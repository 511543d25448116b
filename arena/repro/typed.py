"""The adapters' module that makes typed functions from schemas, cut down to one item's tools."""

import ast
import builtins
import json
import keyword
from typing import Any

from arena import paths
from arena.load.files import read_text
from arena.repro.branches import without_dead_branches
from arena.repro.literals import flat
from arena.scenario.items import Item, ToolSpec

Json = dict[str, Any]
_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
_OWN_NAMES = {"tool", "injected", "arguments"}


class _NotPlain(Exception):
    """Only the module's own code can make this function."""


def typed_functions(item: Item, code: str) -> str:
    """`code` is the adapter's. Where it can be, each tool is written out as a user would."""
    schemas = json.dumps([[tool.parameters for tool in item.tools], item.output_schema])
    tests = {word: f"'{word}' in schema" for word in ("$ref", "const", "enum")}
    tests |= {"array": "kind == 'array'"}
    facts = {test: False for word, test in tests.items() if word not in schemas}
    source = without_dead_branches(read_text(paths.FRAMEWORKS / "shared" / "typed.py"), facts)
    try:
        injected, options = _way_of_calling(code)
        if (deploy := item.schedule.deploy) and (deploy.renames or deploy.requires):
            raise _NotPlain
        tools = [tool for tool in item.tools if tool.route == "typed" and not item.tools_served]
        functions = "".join(_function(tool, injected, options) for tool in tools)
    except _NotPlain:
        return source
    table = ", ".join(f"{flat(tool.name)}: {tool.name}" for tool in tools)
    head = "def typed_function(tool, *injected, **_):"
    written = f"{head}\n{functions}    return {{{table}}}[tool.name]\n"
    return source.replace("def typed_function(", "def _unused(") + written


def _way_of_calling(code: str) -> tuple[list[str], Json]:
    """The names of the parameters that the framework fills in, and the options."""
    names, calls = {}, {}
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Assign([ast.Name(to)], ast.Call(ast.Name("Injected"), [ast.Constant(n), *_])):
                names[to] = str(n)
            case ast.Call(ast.Name("typed_function")):
                calls[ast.unparse(node)] = node
    try:
        (call,) = calls.values()
        tool, *injected = map(ast.unparse, call.args)
        options = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
        if tool.isidentifier():
            return [names[each] for each in injected], options
    except (KeyError, ValueError):
        pass
    raise _NotPlain


def _function(tool: ToolSpec, injected: list[str], options: Json) -> str:
    members, required = tool.parameters.get("properties", {}), tool.parameters.get("required", ())
    odd = (not n.isidentifier() or keyword.iskeyword(n) for n in (tool.name, *members))
    if any(odd) or _OWN_NAMES & {tool.name, *members} or hasattr(builtins, tool.name):
        raise _NotPlain
    describe, notes = options.get("describe", "docstring"), []
    parameters = [f"{name}: injected[{n}].annotation" for n, name in enumerate(injected)]
    for name in sorted(members, key=lambda name: name not in required):
        kind, words = _type(members[name]), members[name].get("description")
        default = members[name].get("default")
        kind += " | None" * (name not in required and default is None)
        if describe == "string":
            kind = f"Annotated[{kind}, {flat(name if words is None else words)}]"
        elif describe == "annotated" and words is not None:
            kind = f"Annotated[{kind}, Field(description={flat(words)})]"
        parameters.append(f"{name}: {kind}" + f" = {flat(default)}" * (name not in required))
    if describe == "docstring":
        described = ((name, m["description"]) for name, m in members.items() if "description" in m)
        notes = [f"    {name}: {' '.join(words.splitlines())}" for name, words in described]
    docstring = "\n".join([tool.description, *(["", "Args:", *notes] if notes else [])])
    passed = ["{" + ", ".join(f"{flat(name)}: {name}" for name in members) + "}"]
    for part in ("call_id", "context") if injected else ():
        passed.append(" or ".join(f"injected[{n}].{part}({x})" for n, x in enumerate(injected)))
    is_async = options.get("asynchronous")
    define, call = ("async def", "await tool.acall") if is_async else ("def", "tool.call")
    returns = "str" if tool.result == "text" else "dict[str, Any]"
    return (
        f"    {define} {tool.name}({', '.join(parameters)}) -> {returns}:\n"
        f"        {flat(docstring)}\n"
        f"        arguments = {passed[0]}\n"
        f"        return {call}({', '.join(['arguments', *passed[1:]])})\n\n"
    )


def _type(schema: Any) -> str:
    match schema:
        case dict() if schema.keys() - {"type", "description", "default", "enum", "items"}:
            pass
        case {"enum": [*values]}:
            if all(isinstance(each, str) for each in values):
                return f"Literal{flat(values)}"
        case {"type": "array", "items": items}:
            return f"list[{_type(items)}]"
        case {"type": str(kind)} if kind in _SCALARS:
            return _SCALARS[kind]
    raise _NotPlain
