"""Puts a witness inside a function's body, so that decorators, aliases and schemas stay the same.

def pay(order):                    def pay(order):
    return bank.send(order)            with Call(..., {"order": order}) as call:
                                           if call.answered:
                                               return call.result
                                           return call.returns(bank.send(order))
"""

from __future__ import annotations

import ast
from typing import Any

TRIPWIRE = "Arena cannot witness the effects in this file"
"""A replay's copy of the file begins by exiting with these words, unless it is compiled here."""
_OPENING = """
async def _():
    {kind} __import__("_arena_call").Call({name!r}, {watched!r}, {{{arguments}}}) as _arena_call:
        if _arena_call.answered:
            return _arena_call.result
"""


def rewritten(source: Any, file: Any, functions: list[dict[str, Any]]) -> ast.Module:
    tree = source if isinstance(source, ast.Module) else ast.parse(source, file)
    tree.body = [
        each
        for each in tree.body
        if not (isinstance(each, ast.Raise) and TRIPWIRE in ast.dump(each))
    ]
    for function in functions:
        for node in _named(tree, function["path"]):
            _witness(node, function)
    return ast.fix_missing_locations(tree)


def _named(scope: ast.AST, path: list[str]) -> list[Any]:
    found = []
    for node in ast.iter_child_nodes(scope):
        if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            found += _named(node, path)
        elif node.name == path[0]:
            found += _named(node, path[1:]) if path[1:] else [node]
    return found


def _witness(node: ast.FunctionDef | ast.AsyncFunctionDef, function: dict[str, Any]) -> None:
    given = node.args
    parameters = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
    opening: Any = ast.parse(
        _OPENING.format(
            kind="async with" if isinstance(node, ast.AsyncFunctionDef) else "with",
            name=function["name"],
            watched=function["watched"],
            arguments=", ".join(f"{each.arg!r}: {each.arg}" for each in parameters if each),
        )
    ).body[0]
    (block,) = opening.body
    for part in ast.walk(block):
        ast.copy_location(part, node)
    start = int(ast.get_docstring(node) is not None)
    block.body += [_Returns().visit(each) for each in node.body[start:]]
    node.body[start:] = [block]


class _Returns(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.expr)):
            return node
        if isinstance(node, ast.Return) and node.value:
            returns = ast.Attribute(ast.Name("_arena_call", ast.Load()), "returns", ast.Load())
            node.value = ast.Call(returns, [node.value], [])
            return node
        return self.generic_visit(node)
