"""Finds where a function named MODULE:FUNCTION is defined, without running any of its code."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from arena.errors import UsageError, suggest

_Definition = ast.FunctionDef | ast.AsyncFunctionDef
_Path = tuple[str, ...]
_TRIPWIRE = (
    'raise SystemExit("Arena cannot witness the effects in this file, so it may not run: '
    'start Python without -I, -E or -S, and keep PYTHONPATH")'
)


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    """As results and recordings call it."""
    file: Path
    path: _Path
    """The classes and functions around it, and its own name."""
    watched: bool


class Sources:
    """The files that a name may mean. Where it may mean several, all of them are witnessed."""

    def __init__(
        self, folder: Path, own: Iterable[Path], roots: Sequence[Path], mains: Sequence[str]
    ) -> None:
        """`roots` are on the application's path. `mains` are the modules that its commands run."""
        self._folder, self._own, self._roots, self._mains = folder, list(own), roots, mains

    def find(self, effects: Sequence[str], watches: Sequence[str]) -> list[Function]:
        named = [*effects, *watches]
        short = [each.rpartition(":")[2] for each in named]
        return [
            Function(name if short.count(name) == 1 else given, file, path, given in watches)
            for given, name in zip(named, short, strict=True)
            for file, path in self._definitions(given)
        ]

    def _definitions(self, given: str) -> list[tuple[Path, _Path]]:
        module, _, name = given.rpartition(":")
        modules = self._mains if module == "__main__" else [module]
        if not (files := [file for each in modules for file in self._files(each)]):
            cure = "check its name, or give its file, as in src/billing.py:pay_back"
            raise UsageError(f"{given}: no such module in {self._folder} or on its path; {cure}")
        wanted = tuple(name.split("."))
        found = {(f, p): node for file in files for f, p, node in self._follow(file, wanted, set())}
        if not found:
            known = {path[-1] for file in files for path, _ in _functions(_parsed(file))}
            cure = suggest(name, known)
            raise UsageError(f"{given}: {files[0]} has no `def` of that name, or import; {cure}")
        if any(_yields(statement) for node in found.values() for statement in node.body):
            cure = "name the function that it calls to change the world"
            raise UsageError(f"{given}: it is a generator, which has no one result; {cure}")
        return list(found)

    def _files(self, module: str) -> list[Path]:
        if module.endswith(".py"):
            return [file] if (file := self._folder / module).is_file() else []
        stem = module.replace(".", "/")
        names = (f"{stem}.py", f"{stem}/__init__.py", f"{stem}/__main__.py")
        own = [f for f in self._own if str(f).endswith(tuple(f"/{name}" for name in names))]
        others = (root / name for root in self._roots for name in names)
        return list(dict.fromkeys([*own, *filter(Path.is_file, others)]))

    def _follow(
        self, file: Path, wanted: _Path, seen: set[tuple[Path, _Path]]
    ) -> Iterator[tuple[Path, _Path, _Definition]]:
        """Through imports and aliases. An inner function or method counts if nothing else does."""
        if not wanted or (file, wanted) in seen:
            return
        seen.add((file, wanted))
        tree = _parsed(file)
        found = [(file, path, node) for path, node in _functions(tree) if path == wanted]
        for other, name in [] if found else self._origins(file, tree, wanted):
            found += self._follow(other, name, seen)
        inner = ((file, p, node) for p, node in _functions(tree) if p[-len(wanted) :] == wanted)
        yield from found or inner

    def _origins(self, file: Path, tree: ast.AST, wanted: _Path) -> Iterator[tuple[Path, _Path]]:
        for node in ast.walk(tree):
            if isinstance(node, ast.Assign) and wanted[0] in map(ast.unparse, node.targets):
                if re.fullmatch(r"[\w.]+", alias := ast.unparse(node.value)):
                    yield file, (*alias.split("."), *wanted[1:])
            elif isinstance(node, ast.Import):
                for each in (n for n in node.names if (n.asname or n.name) == wanted[0]):
                    yield from ((other, wanted[1:]) for other in self._files(each.name))
            elif isinstance(node, ast.ImportFrom):
                for each in (n for n in node.names if (n.asname or n.name) in (wanted[0], "*")):
                    name = wanted[0] if each.name == "*" else each.name
                    yield from ((f, (name, *wanted[1:])) for f in self._imported(file, node))
                    yield from ((f, wanted[1:]) for f in self._imported(file, node, name))

    def _imported(self, file: Path, node: ast.ImportFrom, submodule: str = "") -> list[Path]:
        parts = [*(node.module.split(".") if node.module else ()), *filter(None, [submodule])]
        if not node.level:
            return self._files(".".join(parts))
        place = file.parents[node.level - 1].joinpath(*parts)
        return list(filter(Path.is_file, (place / "__init__.py", Path(f"{place}.py"))))


def with_tripwire(source: bytes) -> bytes:
    """It exits at once, unless arena/host/witness compiles it. Where it can, no line moves."""
    body, lines = ast.parse(source).body, source.splitlines(keepends=True)
    documented = isinstance(body[0], ast.Expr) and isinstance(body[0].value, ast.Constant)
    first = next(
        each
        for each in body[documented:]
        if not (isinstance(each, ast.ImportFrom) and each.module == "__future__")
    )
    row = min(node.lineno for node in (first, *getattr(first, "decorator_list", ()))) - 1
    mark = b"\xef\xbb\xbf" * lines[row].startswith(b"\xef\xbb\xbf")
    column = len(mark) + first.col_offset
    joint = b"\n" if hasattr(first, "body") or isinstance(first, ast.Match) else b"; "
    lines[row] = lines[row][:column] + _TRIPWIRE.encode() + joint + lines[row][column:]
    return b"".join(lines)


def _parsed(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes())
    except (SyntaxError, ValueError) as error:
        cure = "correct it, or run Arena on a Python as new as the application's"
        raise UsageError(f"{file}: cannot be read as Python ({error}); {cure}") from None


def _functions(scope: ast.AST, around: _Path = ()) -> Iterator[tuple[_Path, _Definition]]:
    for node in ast.iter_child_nodes(scope):
        path = (*around, node.name) if isinstance(node, _Definition | ast.ClassDef) else around
        if isinstance(node, _Definition):
            yield path, node
        if not isinstance(node, ast.expr):
            yield from _functions(node, path)


def _yields(node: ast.AST) -> bool:
    if isinstance(node, _Definition | ast.Lambda):
        return False
    return isinstance(node, ast.Yield | ast.YieldFrom) or any(
        map(_yields, ast.iter_child_nodes(node))
    )
