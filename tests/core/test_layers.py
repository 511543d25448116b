"""The core imports only the standard library, and each package only those before it."""

import ast
import sys

import pytest

from tests.support import ROOT

ORDER = [
    "errors",
    "paths",
    "invocation",
    "outputs",
    "records",
    "discovery",
    "adapter",
    "host",
    "schema",
    "wire",
    "scenario",
    "history",
    "judge",
    "load",
    "endpoints",
    "model",
    "subjects",
    "run",
    "features",
    "record",
    "explore",
    "compare",
    "report",
    "upgrades",
    "repro",
    "api",
    "cli",
    "__main__",
    "pytest_plugin",
]
OUTSIDE = {
    "pytest_plugin": {"pytest"},
    "host": {f"_arena_{n}" for n in ("start", "rewrite", "values")},
}
"""Only pytest loads the plugin. The witness's modules know each other by their bare names."""
IN_WORKERS = {"adapter": {"adapter"}, "host": {"paths", "adapter", "host"}}
SOURCES = [path for path in sorted((ROOT / "arena").rglob("*.py")) if "templates" not in path.parts]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module == "arena":
            yield from (f"arena.{a.name}" for a in node.names if a.name != "__version__")
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


@pytest.mark.parametrize("package", ORDER)
def test_imports(package):
    allowed = IN_WORKERS.get(package, set(ORDER[: ORDER.index(package) + 1]))
    wrong = []
    for path in SOURCES:
        if path.relative_to(ROOT / "arena").parts[0].removesuffix(".py") == package:
            for name in imports(path):
                top, _, rest = name.partition(".")
                if (
                    rest.partition(".")[0] not in allowed
                    if top == "arena"
                    else top not in sys.stdlib_module_names | OUTSIDE.get(package, set())
                ):
                    wrong.append(f"{path.relative_to(ROOT)} imports {name}")
    assert wrong == []


def test_every_package_has_a_place_in_the_order():
    found = {path.relative_to(ROOT / "arena").parts[0].removesuffix(".py") for path in SOURCES}
    assert found - {"__init__"} <= set(ORDER)


def test_no_feature_is_known_outside_its_own_folder():
    """Only `repro` knows some, since it must write them anew. It refuses the others by name."""
    wrong = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in SOURCES
        for name in imports(path)
        if name.startswith("arena.features")
        and not path.is_relative_to(ROOT / "arena/repro")
        and not name.startswith(".".join(path.relative_to(ROOT).parts[:3]))
    ]
    assert wrong == []
