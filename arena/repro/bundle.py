"""Some definitions and all that they use, out of several modules, as the source of one."""

import ast
import builtins
import importlib.util
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from arena.errors import UsageError
from arena.load.files import read_text
from arena.repro.branches import without_dead_branches
from arena.repro.late_imports import Import, lifted, without_paths_to
from arena.repro.literals import side_by_side
from arena.repro.sources import DEFINITIONS, IMPORTS, Use, bound_by, rewritten, uses
from arena.repro.values import Facts

Symbol = tuple[str, str]
"""A module, and a name in it. An empty name stands for the module itself."""
_NAMESPACE = ("types", "SimpleNamespace")


@dataclass(slots=True)
class _Module:
    source: str
    statements: list[ast.stmt] = field(default_factory=list)
    imported: dict[str, Symbol] = field(default_factory=dict)
    follows: list[str] = field(default_factory=list)
    """The copied modules that it imports as it loads."""
    defined: dict[str, list[ast.stmt]] = field(default_factory=dict)
    kept: dict[ast.stmt, list[tuple[ast.expr, Symbol]]] = field(default_factory=dict)
    """The statements that are used, each with its mentions of symbols."""


class Bundle:
    def __init__(
        self,
        packages: Mapping[str, Path],
        facts: Facts | None = None,
        sources: Mapping[str, str] | None = None,
        unused: Collection[str] = (),
    ) -> None:
        """Modules of `packages` are copied; all others are imported. `sources` stand for files.

        No function comes as far as its import of an `unused` module.
        """
        self._packages, self._facts, self._sources = packages, facts or {}, sources or {}
        self._modules: dict[str, _Module] = {}
        self._unused = unused
        self._wanted: dict[Symbol, str] = {}
        self._hidden_by: dict[Symbol, set[str]] = defaultdict(set)

    def find(self, module: str, name: str) -> Symbol | None:
        """Where a module's global comes from."""
        if self._path(module) is None or not name:
            return module, name
        if self._path(f"{module}.{name}") and not self._defines(module, name):
            return f"{module}.{name}", ""
        loaded = self._load(module)
        if name in loaded.defined:
            return module, name
        return self.find(*loaded.imported[name]) if name in loaded.imported else None

    def definition(self, module: str, name: str) -> ast.stmt | None:
        symbol = self.find(module, name)
        return self._load(symbol[0]).defined[symbol[1]][-1] if symbol else None

    def keep(self, symbol: Symbol, spelling: str = "") -> None:
        if symbol in self._wanted:
            return
        module, name = symbol
        if self._path(module) is None:
            self._wanted[symbol] = spelling or name
            return
        self._wanted[symbol], loaded = name or module.rpartition(".")[2], self._load(module)
        if not name:  # The module itself is passed around.
            for member in [_NAMESPACE, *((module, each) for each in loaded.defined)]:
                self.keep(member)
            return
        effects = [each for each in loaded.statements if not any(bound_by(each))]
        for statement in [*loaded.defined[name], *effects]:
            if statement not in loaded.kept:
                loaded.kept[statement] = []
                for use in uses(statement):
                    self._follow(module, use, loaded.kept[statement])

    def names(self) -> dict[Symbol, str]:
        """A name for each symbol that no other has, and that no local variable hides."""
        names: dict[Symbol, str] = {}
        taken = set(vars(builtins))
        for symbol in sorted(self._wanted, key=lambda symbol: self._path(symbol[0]) is not None):
            name, stem = self._wanted[symbol], symbol[0].rpartition(".")[2]
            if self._is_plain_import(symbol):
                names[symbol] = name
                taken.add(name)
                continue
            while name in taken or name in self._hidden_by[symbol]:
                is_class = name[0].isupper() and not name.isupper()
                name = stem.title().replace("_", "") + name if is_class else f"{stem}_{name}"
            names[symbol] = name
            taken.add(name)
        return names

    def imports(self) -> tuple[str, str]:
        """Those of the standard library, and the others."""
        members: dict[str, list[str]] = defaultdict(list)
        lines: list[tuple[str, str]] = []
        for (module, name), final in self.names().items():
            if self._path(module) is None and name:
                members[module].append(name if name == final else f"{name} as {final}")
            elif self._path(module) is None:
                alias = "" if self._is_plain_import((module, name)) else f" as {final}"
                lines.append((module, f"import {module}{alias}"))
        lines.sort()
        for module, listed in sorted(members.items()):
            line = f"from {module} import {', '.join(sorted(listed))}"
            rows = side_by_side([f"{each}," for each in sorted(listed)], 96)
            tall = "".join(f"    {row}\n" for row in rows)
            lines.append((module, line if len(line) <= 100 else f"from {module} import (\n{tall})"))
        groups: tuple[list[str], list[str]] = ([], [])
        for module, line in lines:
            groups[module.partition(".")[0] not in sys.stdlib_module_names].append(line)
        return "\n".join(groups[0]), "\n".join(groups[1])

    def sections(self) -> dict[str, str]:
        """The source that is kept of each module, after the modules that it imports."""
        names, sections = self.names(), {}
        for module in self._in_order():
            loaded, text, was_block = self._modules[module], "", False
            for statement in (each for each in loaded.statements if each in loaded.kept):
                mentions = ((node, names[symbol]) for node, symbol in loaded.kept[statement])
                changes = {node: new for node, new in mentions if new != ast.unparse(node)}
                part = rewritten(loaded.source, statement, changes)
                if isinstance(statement, DEFINITIONS):
                    new = names[module, statement.name]
                    head = rf"^((?:async )?(?:def|class) ){statement.name}\b"
                    part = re.sub(head, rf"\g<1>{new}", part, count=1, flags=re.MULTILINE)
                is_block = isinstance(statement, DEFINITIONS)
                text += ("\n\n\n" if is_block or was_block else "\n") + part
                was_block = is_block
            if (module, "") in names:
                members = "".join(f"    {each}={names[module, each]},\n" for each in loaded.defined)
                text += f"\n\n\n{names[module, '']} = {names[_NAMESPACE]}(\n{members})"
            if text:
                sections[module] = text.strip("\n")
        return sections

    def _in_order(self) -> list[str]:
        """A late import does not count, since a part may build on the module that takes it up."""
        order: list[str] = []
        begun: set[str] = set()

        def add(module: str) -> None:
            if module in self._modules and module not in begun:
                begun.add(module)
                for each in self._modules[module].follows:
                    add(each)
                order.append(module)

        for module in self._modules:
            add(module)
        return order

    def _follow(self, module: str, use: Use, mentions: list[tuple[ast.expr, Symbol]]) -> None:
        node: ast.expr = use.node
        loaded = self._modules[module]
        if use.node.id not in loaded.defined and use.node.id not in loaded.imported:
            return
        symbol = self.find(module, use.node.id)
        if symbol and not symbol[1] and self._path(symbol[0]) and use.attribute:
            node, symbol = use.attribute, self.find(symbol[0], use.attribute.attr)
        if symbol:
            self.keep(symbol, use.node.id if node is use.node else "")
            self._hidden_by[symbol] |= use.local_names
            mentions.append((node, symbol))

    def _is_plain_import(self, symbol: Symbol) -> bool:
        module, name = symbol
        return not name and not self._path(module) and self._wanted[symbol] == module.split(".")[0]

    def _defines(self, package: str, name: str) -> bool:
        return name in self._load(package).defined

    def _path(self, module: str) -> Path | None:
        top, *rest = module.split(".")
        if top not in self._packages:
            return None
        base = self._packages[top].joinpath(*rest)
        if rest and (file := base.with_name(f"{base.name}.py")).is_file():
            return file
        if base.is_dir():
            return base / "__init__.py"
        return base if module in self._sources else None

    def _load(self, module: str) -> _Module:
        if module in self._modules:
            return self._modules[module]
        path = self._path(module)
        assert path is not None
        source = self._sources.get(module) or (read_text(path) if path.exists() else "")
        try:
            source = without_dead_branches(source, self._facts)
        except SyntaxError as error:
            raise UsageError(f"{path}:{error.lineno}: {error.msg}; correct it") from None
        package = module if path.name == "__init__.py" else module.rpartition(".")[0]

        def origins(node: Import) -> list[str]:
            symbols = self._imported_by(node, package).values()
            return [each for at, name in symbols for each in (at, f"{at}.{name}".rstrip("."))]

        source = without_paths_to(source, lambda n: any(m in self._unused for m in origins(n)))
        source, late = lifted(source, lambda node: any(map(self._path, origins(node))))
        loaded, tree = self._modules.setdefault(module, _Module(source)), ast.parse(source)
        early = [each for each in tree.body if isinstance(each, IMPORTS)]
        for node in (*early, *late):
            loaded.imported |= self._imported_by(node, package)
        loaded.statements = [each for each in tree.body if _matters(each)]
        for statement in loaded.statements:
            for name in bound_by(statement):
                loaded.defined.setdefault(name, []).append(statement)
        loaded.follows = [each for node in early for each in origins(node) if self._path(each)]
        return loaded

    def _imported_by(self, node: Import, package: str) -> dict[str, Symbol]:
        if isinstance(node, ast.Import):
            return {next(bound_by(alias)): (alias.name, "") for alias in node.names}
        origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        if node.names[0].name == "*" and self._path(origin):
            other = self._load(origin)
            return {name: (origin, name) for name in [*other.defined, *other.imported]}
        return {alias.asname or alias.name: (origin, alias.name) for alias in node.names}


def _matters(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()) | ast.Pass():
            return False
        case ast.With(body=[ast.Pass()]) | ast.If(test=ast.Compare(left=ast.Name("__name__"))):
            return False
        case ast.If(body=[ast.Pass()], orelse=[]):
            return False
    return True
