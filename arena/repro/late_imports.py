"""Imports inside functions, by which an adapter takes up its parts."""

import ast
import re
from collections.abc import Callable, Iterator

from arena.repro.sources import IMPORTS, bound_by

Import = ast.Import | ast.ImportFrom
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_INDENTED = re.compile(r"(^[ \t]+|: +)(from \S+ )?import ", re.MULTILINE)
"""Most modules have none, and are spared the search."""
_LEFT_OUT = 'raise NotImplementedError("this scenario does not come here")'


def without_paths_to(source: str, is_unused: Callable[[Import], bool]) -> str:
    """Cuts each block short at its import of a part that the trial did not use."""
    lines = source.split("\n")
    for block, node in _late(ast.parse(source)) if _INDENTED.search(source) else ():
        if is_unused(node) and _stands_alone(node, lines):
            lines[node.lineno - 1 : block[-1].end_lineno] = [" " * node.col_offset + _LEFT_OUT]
            return without_paths_to("\n".join(lines), is_unused)
    return source


def lifted(source: str, is_copied: Callable[[Import], bool]) -> tuple[str, list[Import]]:
    """The source without its late imports of copied code, and those imports.

    What they bind becomes global, so a name that is taken is changed within its function.
    """
    if not _INDENTED.search(source):
        return source, []
    tree = ast.parse(source)
    late = [(block, node) for block, node in _late(tree) if is_copied(node)]
    # A guarded import at the top of the module holds its names already.
    guarded = {name for _, node in late for name in bound_by(node) if not _in_function(tree, node)}
    taken = {name: "" for name in bound_by(tree) if name not in guarded}
    changes: list[tuple[ast.Name, str]] = []
    for function in (each for each in ast.walk(tree) if isinstance(each, _FUNCTIONS)):
        inside = list(ast.walk(function))
        for node in (node for _, node in late if node in inside):
            for alias in node.names:
                old = new = next(bound_by(alias))
                origin = f"{getattr(node, 'module', '')}:{alias.name}"
                while taken.setdefault(new, origin) != origin:
                    alias.asname = new = f"{new}_"
                names = (each for each in inside if isinstance(each, ast.Name))
                changes += [(each, new) for each in names if each.id == old != new]
    rows = source.encode().split(b"\n")
    for name, new in sorted(changes, key=lambda change: -change[0].col_offset):
        row = rows[name.lineno - 1]
        rows[name.lineno - 1] = row[: name.col_offset] + new.encode() + row[name.end_col_offset :]
    lines, gone = [row.decode() for row in rows], [node for _, node in late]
    for block, node in sorted(late, key=lambda pair: -pair[1].lineno):
        first, last = node.lineno - 1, node.end_lineno or 0
        if not _stands_alone(node, lines):
            lines[first:last] = [lines[first][: node.col_offset] + "pass"]
        elif node is block[0] and all(each in gone for each in block):
            lines[first:last] = [" " * node.col_offset + "pass"]
        else:
            del lines[first : last + (node is not block[-1] and not lines[last])]
    return "\n".join(lines), gone


def _late(tree: ast.Module) -> Iterator[tuple[list[ast.stmt], Import]]:
    """Each with the block that it stands in."""
    for parent in (each for each in ast.walk(tree) if each is not tree):
        for block in (getattr(parent, field, []) for field in ("body", "orelse", "finalbody")):
            if isinstance(block, list):
                yield from ((block, node) for node in block if isinstance(node, IMPORTS))


def _in_function(tree: ast.Module, node: Import) -> bool:
    functions = (each for each in ast.walk(tree) if isinstance(each, _FUNCTIONS))
    return any(node in ast.walk(each) for each in functions)


def _stands_alone(node: Import, lines: list[str]) -> bool:
    return not lines[node.lineno - 1][: node.col_offset].strip()
