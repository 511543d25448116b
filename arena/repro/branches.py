"""Takes out of a module's source the branches that a trial cannot reach, and keeps its comments."""

import ast
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from arena.repro.sources import DEFINITIONS

Facts = Mapping[str, Any]
"""The values of some expressions, by their source, such as {"task.tuned": False}."""
_UNKNOWN = object()


def without_dead_branches(source: str, facts: Facts) -> str:
    """One definition at a time, since each change means parsing the text anew."""
    lines, body = source.split("\n"), ast.parse(source).body
    ends = [each.end_lineno for each in body if isinstance(each, DEFINITIONS)]
    pieces = (lines[start:end] for start, end in pairwise([0, *ends, None]))
    return "\n".join(_simplified("\n".join(piece), facts) for piece in pieces if piece)


def _simplified(source: str, facts: Facts) -> str:
    while "if " in source and (shorter := next(_simplifications(source, facts), None)) is not None:
        source = shorter
    return source


def _simplifications(source: str, facts: Facts) -> Iterator[str]:
    lines, nodes = source.split("\n"), list(ast.walk(ast.parse(source)))
    # Python 3.11 does not say exactly where the parts of an f-string stand.
    in_strings = {part for n in nodes if isinstance(n, ast.JoinedStr) for part in ast.walk(n)}
    for parent in nodes:
        for block in (getattr(parent, field, []) for field in ("body", "orelse")):
            for node in block if isinstance(block, list) else ():
                value = _value(node.test, facts) if isinstance(node, ast.If) else _UNKNOWN
                if value is not _UNKNOWN and _is_plain(node, lines):
                    yield "\n".join(_decided(lines, node, bool(value), block))
        if parent not in in_strings and (shorter := _shortened(source, parent, facts)):
            yield shorter


def _shortened(source: str, node: ast.AST, facts: Facts) -> str | None:
    """Without the side that a conditional never takes, or a first operand that always holds."""
    match node:
        case ast.IfExp(test, body, orelse) if (value := _value(test, facts)) is not _UNKNOWN:
            whole, kept = _text(source, node), _text(source, body if value else orelse)
        case ast.If(ast.BoolOp(ast.And(), [first, *_]) as test):
            whole = _text(source, test)
            kept = whole.removeprefix(f"{_text(source, first)} and ")
            if (value := _value(first, facts)) is _UNKNOWN or not value or kept == whole:
                return None
        case _:
            return None
    is_safe = source.count(whole) == 1 and "\n" not in kept and ":=" not in kept
    return source.replace(whole, kept) if is_safe else None


def _text(source: str, node: ast.expr) -> str:
    return ast.get_source_segment(source, node) or ""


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
        filler = [f"{indent}pass"] if len(block) == 1 and not is_elif else []
        spaced = not lines[start - 1] and lines[end:][:1] == [""] and node is not block[-1]
        return [*lines[: start - spaced], *filler, *lines[end:]]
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
    if (spelling := ast.unparse(node).removeprefix("self.")) in facts:
        return facts[spelling]
    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(ast.Not(), operand):
            value = _value(operand, facts)
            return value if value is _UNKNOWN else not value
        case ast.BoolOp(operator, operands):
            for value in (_value(operand, facts) for operand in operands):
                if value is _UNKNOWN or bool(value) == isinstance(operator, ast.Or):
                    break
            return value
        case ast.Compare(left, [ast.Is() | ast.IsNot() as same], [ast.Constant(None)]):
            if (value := _value(left, facts)) is not _UNKNOWN:
                return (value is None) == isinstance(same, ast.Is)
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn() as how], [right]):
            a, b = _value(left, facts), _value(right, facts)
            if a is not _UNKNOWN and b is not _UNKNOWN:
                found = a == b if isinstance(how, ast.Eq | ast.NotEq) else a in b
                return found == isinstance(how, ast.Eq | ast.In)
    return _UNKNOWN
