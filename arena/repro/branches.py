"""Takes out of a module's source the branches that a trial cannot reach, and keeps its comments."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from arena.repro.sources import DEFINITIONS
from arena.repro.values import Facts, truth_of, value_of, with_constants

_DEFS = (ast.FunctionDef, ast.AsyncFunctionDef)
_STACKS = ("ExitStack", "AsyncExitStack")


def without_dead_branches(source: str, facts: Facts) -> str:
    """One definition at a time, since each change means parsing the text anew."""
    lines, tree = source.split("\n"), ast.parse(source)
    body, facts = tree.body, with_constants(facts, tree)
    ends = [each.end_lineno for each in body if isinstance(each, DEFINITIONS)]
    pieces = (lines[start:end] for start, end in pairwise([0, *ends, None]))
    return "\n".join(_simplified("\n".join(piece), facts) for piece in pieces if piece)


def _simplified(source: str, facts: Facts) -> str:
    while "if " in source or "with " in source or "enter_context" in source:
        safe = (each for each in _simplifications(source, facts) if _still_yields(source, each))
        if (shorter := next(safe, None)) is None:
            break
        source = shorter
    return source


def _still_yields(old: str, new: str) -> bool:
    """A generator that lost its last `yield` would become a plain function."""
    if "yield" not in old:
        return True
    before, after = (
        {each.name: _yields(each) for each in ast.walk(ast.parse(text)) if isinstance(each, _DEFS)}
        for text in (old, new)
    )
    return after.items() <= before.items()


def _yields(node: ast.AST) -> bool:
    own = (each for each in ast.iter_child_nodes(node) if not isinstance(each, _DEFS))
    return any(isinstance(each, ast.Yield | ast.YieldFrom) or _yields(each) for each in own)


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
                        if not (holds or node.orelse or "async def" in source) and _yields(node):
                            yield "\n".join(_yielding_nothing(lines, node))
                elif (rest := _without_idle_context(lines, node, block, facts)) is not None:
                    yield "\n".join(rest)
        if parent not in in_strings and (shorter := _shortened(source, parent, facts)):
            yield shorter


def _shortened(source: str, node: ast.AST, facts: Facts) -> str | None:
    """Without the side that a conditional never takes, or the operands that decide nothing."""
    old: ast.expr
    match node:
        case ast.IfExp(test, body, orelse) if (holds := truth_of(test, facts)) is not None:
            old, kept = node, _text(source, body if holds else orelse)
        case ast.If(ast.BoolOp() as test) if truth_of(test, facts) is None:
            old, (kept, _) = test, _open_part(source, test, facts)
        case _:
            return None
    if "\n" in kept or len(kept) >= len(_text(source, old)):
        return None
    rows = source.encode().split(b"\n")
    first, last = old.lineno - 1, (old.end_lineno or 0) - 1
    row = rows[first][: old.col_offset] + kept.encode() + rows[last][old.end_col_offset :]
    return b"\n".join([*rows[:first], row, *rows[last + 1 :]]).decode()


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
    """Without a context manager that does nothing."""
    start, end = node.lineno - 1, node.end_lineno
    match node:
        case ast.With([item], body) | ast.AsyncWith([item], body):
            if not (_is_idle(item, node, facts) and _is_plain(node, lines)):
                return None
            first, extra = body[0].lineno - 1, " " * (body[0].col_offset - node.col_offset)
            while lines[first - 1].lstrip().startswith("#"):
                first -= 1
            kept = [line.removeprefix(extra) for line in lines[first:end]]
            end = block[-1].end_lineno if isinstance(body[-1], ast.Return) else end
        case ast.Expr(ast.Call(ast.Attribute(attr="enter_context"), [manager])):
            if not _is_idle(ast.withitem(manager), node, facts):
                return None
            kept = [" " * node.col_offset + "pass"] * (len(block) == 1)
        case _:
            return None
    if lines[start][: node.col_offset].strip():
        return None
    while lines[start - 1].lstrip().startswith("#"):
        start -= 1
    return [*lines[:start], *kept, *lines[end:]]


def _is_idle(item: ast.withitem, statement: ast.stmt, facts: Facts) -> bool:
    """A stack that nothing is put on, or one whose maker the facts give as None."""
    match item:
        case ast.withitem(ast.Call(ast.Name(kind)), ast.Name(name)) if kind in _STACKS:
            names = [each.id for each in ast.walk(statement) if isinstance(each, ast.Name)]
            return names.count(name) == 1
        case ast.withitem(ast.Call(maker), None):
            return value_of(maker, facts) is None
    return False


def _text(source: str, node: ast.expr) -> str:
    """Not by `ast.get_source_segment`, which reads the source one character at a time."""
    rows = source.encode().split(b"\n")[node.lineno - 1 : node.end_lineno]
    rows[-1] = rows[-1][: node.end_col_offset]
    text = b"\n".join(rows)[node.col_offset :].decode()
    return f"({text})" if isinstance(node, ast.NamedExpr) else text


def _is_plain(node: ast.If | ast.With | ast.AsyncWith, lines: list[str]) -> bool:
    """Whether its clauses can be moved or dropped by the line with no change of meaning."""
    clauses = [block[0] for block in (node.body, getattr(node, "orelse", [])) if block]
    text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
    return not any(
        lines[each.lineno - 1][: each.col_offset].strip() for each in clauses
    ) and not any(mark in text for mark in ('"""', "'''", "\t"))


def _yielding_nothing(lines: list[str], node: ast.If) -> list[str]:
    head = lines[node.lineno - 1]
    if head.lstrip().startswith("elif"):
        kept = [f"{' ' * node.col_offset}else:", f"{' ' * node.body[0].col_offset}yield from ()"]
    else:
        kept = [f"{' ' * node.col_offset}yield from ()"]
    return [*lines[: node.lineno - 1], *kept, *lines[node.end_lineno :]]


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
