"""One module's source, read for what it defines, imports and refers to."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


@dataclass(frozen=True, slots=True)
class Use:
    """A global name, as some statement mentions it."""

    node: ast.Name
    attribute: ast.Attribute | None
    """The expression around it, in `name.member`."""
    local_names: frozenset[str]


def bound_by(node: ast.AST) -> Iterator[str]:
    """The names that it binds in the scope where it stands."""
    if isinstance(node, DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    elif not isinstance(node, (ast.Lambda, *_COMPREHENSIONS)):
        if isinstance(node, ast.ExceptHandler | ast.MatchAs | ast.MatchStar) and node.name:
            yield node.name
        for child in ast.iter_child_nodes(node):
            yield from bound_by(child)


def uses(node: ast.AST, local_names: frozenset[str] = frozenset()) -> Iterator[Use]:
    if isinstance(node, ast.Name | ast.Attribute):
        name = node if isinstance(node, ast.Name) else node.value
        if isinstance(name, ast.Name):
            if name.id not in local_names:
                yield Use(name, node if isinstance(node, ast.Attribute) else None, local_names)
            return
    inner: list[ast.AST] = []
    bound: set[str] = set()
    if isinstance(node, _FUNCTIONS):
        inner = [*node.body] if isinstance(node.body, list) else [node.body]
        bound = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        bound |= {name for child in inner for name in bound_by(child)}
        bound -= {name for each in inner if isinstance(each, ast.Global) for name in each.names}
    elif isinstance(node, _COMPREHENSIONS):
        inner = list(ast.iter_child_nodes(node))
        bound = {name for each in node.generators for name in bound_by(each.target)}
    for child in ast.iter_child_nodes(node):
        found = uses(child, local_names | bound if child in inner else local_names)
        if isinstance(node, ast.ClassDef):  # Its fields are not globals.
            found = (use for use in found if isinstance(use.node.ctx, ast.Load))
        yield from found


def rewritten(source: str, statement: ast.stmt, changes: dict[ast.expr, str]) -> str:
    """The statement's text, with the comments above it."""
    lines = source.encode().split(b"\n")
    for node in sorted(changes, key=lambda node: -node.col_offset):
        line = lines[node.lineno - 1]
        new = changes[node].encode()
        lines[node.lineno - 1] = line[: node.col_offset] + new + line[node.end_col_offset :]
    first = min(each.lineno for each in [statement, *getattr(statement, "decorator_list", ())]) - 1
    while first and lines[first - 1].startswith(b"#"):
        first -= 1
    return b"\n".join(lines[first : statement.end_lineno]).decode()


def names_in(source: str) -> set[str]:
    """Those that it may look up on an object."""
    nodes = list(ast.walk(ast.parse(source)))
    texts = [each.value for each in nodes if isinstance(each, ast.Constant)]
    names = {each.attr for each in nodes if isinstance(each, ast.Attribute)}
    names |= {each.arg for each in nodes if isinstance(each, ast.keyword) and each.arg}
    return names | {each for each in texts if isinstance(each, str)}
