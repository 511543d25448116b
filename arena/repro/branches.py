"""Takes out of a module's source the branches that a trial cannot reach, and keeps its comments."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from arena.repro.sources import DEFINITIONS
from arena.repro.values import Facts, truth_of, value_of, with_constants


def without_dead_branches(source: str, facts: Facts) -> str:
    """One definition at a time, since each change means parsing the text anew."""
    lines, tree = source.split("\n"), ast.parse(source)
    body, facts = tree.body, with_constants(facts, tree)
    ends = [each.end_lineno for each in body if isinstance(each, DEFINITIONS)]
    pieces = (lines[start:end] for start, end in pairwise([0, *ends, None]))
    return "\n".join(_simplified("\n".join(piece), facts) for piece in pieces if piece)


def _simplified(source: str, facts: Facts) -> str:
    while "if " in source or "on_cancel" in source:
        if (shorter := next(_simplifications(source, facts), None)) is None:
            break
        source = shorter
    return source


def _simplifications(source: str, facts: Facts) -> Iterator[str]:
    lines, nodes = source.split("\n"), list(ast.walk(ast.parse(source)))
    # Python 3.11 does not say exactly where the parts of an f-string stand.
    in_strings = {part for n in nodes if isinstance(n, ast.JoinedStr) for part in ast.walk(n)}
    for parent in (each for each in nodes if hasattr(each, "body")):
        for block in (getattr(parent, field, []) for field in ("body", "orelse")):
            for node in block if isinstance(block, list) else ():
                if isinstance(node, ast.If) and _is_plain(node, lines):
                    if (holds := truth_of(node.test, facts)) is not None:
                        yield "\n".join(_decided(lines, node, holds, block))
                elif (rest := _without_idle_context(lines, node, block, facts)) is not None:
                    yield "\n".join(rest)
        if parent not in in_strings and (shorter := _shortened(source, parent, facts)):
            yield shorter


def _shortened(source: str, node: ast.AST, facts: Facts) -> str | None:
    """Without the side that a conditional never takes, or the operands that decide nothing."""
    match node:
        case ast.IfExp(test, body, orelse) if (holds := truth_of(test, facts)) is not None:
            whole, kept = _text(source, node), _text(source, body if holds else orelse)
        case ast.If(ast.BoolOp() as test) if truth_of(test, facts) is None:
            whole, (kept, _) = _text(source, test), _open_part(source, test, facts)
        case _:
            return None
    is_safe = source.count(whole) == 1 and "\n" not in kept and ":=" not in kept
    return source.replace(whole, kept) if is_safe and len(kept) < len(whole) else None


def _open_part(source: str, test: ast.expr, facts: Facts) -> tuple[str, bool]:
    """What is still to be decided of a test, and whether `and` would bind more tightly than it."""
    if not isinstance(test, ast.BoolOp):
        return _text(source, test), isinstance(test, ast.IfExp | ast.Lambda)
    is_or = isinstance(test.op, ast.Or)
    left = (each for each in test.values if truth_of(each, facts) is not (not is_or))
    parts = [_open_part(source, each, facts) for each in left]
    if len(parts) < 2:
        return parts[0] if parts else (str(not is_or), False)
    texts = (f"({text})" if is_loose else text for text, is_loose in parts)
    return (" or " if is_or else " and ").join(texts), is_or


def _without_idle_context(
    lines: list[str], node: ast.stmt, block: list[ast.stmt], facts: Facts
) -> list[str] | None:
    """A context manager does nothing if the facts give None for the function that makes it."""
    start, end = node.lineno - 1, node.end_lineno
    match node:
        case ast.With([ast.withitem(ast.Call(maker), None)], body) if _is_plain(node, lines):
            first, extra = body[0].lineno - 1, " " * (body[0].col_offset - node.col_offset)
            while lines[first - 1].lstrip().startswith("#"):
                first -= 1
            kept = [line.removeprefix(extra) for line in lines[first:end]]
        case ast.Expr(ast.Call(ast.Attribute(attr="enter_context"), [ast.Call(maker)])):
            kept = [" " * node.col_offset + "pass"] * (len(block) == 1)
        case _:
            return None
    if value_of(maker, facts) is not None or lines[start][: node.col_offset].strip():
        return None
    while lines[start - 1].lstrip().startswith("#"):
        start -= 1
    return [*lines[:start], *kept, *lines[end:]]


def _text(source: str, node: ast.expr) -> str:
    """As `ast.get_source_segment`, which reads the source one character at a time."""
    rows = source.encode().split(b"\n")[node.lineno - 1 : node.end_lineno]
    rows[-1] = rows[-1][: node.end_col_offset]
    return b"\n".join(rows)[node.col_offset :].decode()


def _is_plain(node: ast.If | ast.With, lines: list[str]) -> bool:
    """Whether its clauses can be moved or dropped by the line with no change of meaning."""
    clauses = [block[0] for block in (node.body, getattr(node, "orelse", [])) if block]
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
