"""Takes out of a module's source the branches that a trial cannot reach, and keeps its comments."""

import ast
from collections.abc import Iterator, Mapping
from typing import Any

Facts = Mapping[str, Any]
"""The values of some expressions, by their source, such as {"task.tuned": False}."""
_UNKNOWN = object()


def without_dead_branches(source: str, facts: Facts) -> str:
    while (shorter := next(_simplifications(source, facts), None)) is not None:
        source = shorter
    return source


def _simplifications(source: str, facts: Facts) -> Iterator[str]:
    lines = source.split("\n")
    for parent in ast.walk(ast.parse(source)):
        for field in ("body", "orelse"):
            block = getattr(parent, field, [])
            for node in block if isinstance(block, list) else ():
                if isinstance(node, ast.If) and _is_plain(node, lines):
                    if (value := _value(node.test, facts)) is not _UNKNOWN:
                        yield "\n".join(_decided(lines, node, bool(value), block))
                elif isinstance(node, ast.Assign | ast.Return | ast.Expr):
                    yield from _chosen(source, node, facts)


def _chosen(source: str, statement: ast.stmt, facts: Facts) -> Iterator[str]:
    node = getattr(statement, "value", None)
    if isinstance(node, ast.IfExp) and (value := _value(node.test, facts)) is not _UNKNOWN:
        whole = ast.get_source_segment(source, node) or ""
        kept = ast.get_source_segment(source, node.body if value else node.orelse) or ""
        if source.count(whole) == 1 and "\n" not in kept:
            yield source.replace(whole, kept)


def _is_plain(node: ast.If, lines: list[str]) -> bool:
    """Whether its clauses can be moved or dropped by the line with no change of meaning."""
    clauses = [block[0] for block in (node.body, node.orelse) if block]
    text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
    return (
        not any(isinstance(each, ast.Yield | ast.YieldFrom) for each in ast.walk(node))
        and not any(lines[each.lineno - 1][: each.col_offset].strip() for each in clauses)
        and not any(mark in text for mark in ('"""', "'''", "\t"))
    )


def _decided(lines: list[str], node: ast.If, holds: bool, block: list[ast.stmt]) -> list[str]:
    start, middle, end = node.lineno - 1, node.body[-1].end_lineno or 0, node.end_lineno
    indent, is_elif = " " * node.col_offset, lines[start].lstrip().startswith("elif")
    kept = node.body if holds else node.orelse
    if not kept:
        return [
            *lines[:start],
            *[f"{indent}pass"] * (len(block) == 1 and not is_elif),
            *lines[end:],
        ]
    first = kept[0].lineno - 1
    if lines[first].lstrip().startswith("elif"):
        head = lines[first] if is_elif else lines[first].replace("elif", "if", 1)
        return [*lines[:start], head, *lines[first + 1 :]]
    while lines[first - 1].lstrip().startswith("#"):
        first -= 1
    body = lines[first : middle if holds else end]
    if is_elif:
        return [*lines[:start], f"{indent}else:", *body, *lines[end:]]
    if isinstance(kept[-1], ast.Return | ast.Raise):
        end = block[-1].end_lineno
    extra = " " * (kept[0].col_offset - node.col_offset)
    return [*lines[:start], *(line.removeprefix(extra) for line in body), *lines[end:]]


def _value(node: ast.expr, facts: Facts) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Attribute():
            return facts.get(ast.unparse(node).removeprefix("self."), _UNKNOWN)
        case ast.UnaryOp(ast.Not(), operand):
            value = _value(operand, facts)
            return value if value is _UNKNOWN else not value
        case ast.BoolOp(operator, operands):
            for value in (_value(operand, facts) for operand in operands):
                if value is _UNKNOWN or bool(value) == isinstance(operator, ast.Or):
                    break
            return value
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn() as how], [right]):
            a, b = _value(left, facts), _value(right, facts)
            if a is not _UNKNOWN and b is not _UNKNOWN:
                found = a == b if isinstance(how, ast.Eq | ast.NotEq) else a in b
                return found == isinstance(how, ast.Eq | ast.In)
    return _UNKNOWN
