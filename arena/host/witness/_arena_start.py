"""Sees to it that the files with witnessed functions are compiled by us, however they are run."""

from __future__ import annotations
import __future__

import builtins
import json
import os
import sys
from importlib.machinery import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SETTINGS = json.loads(os.environ["ARENA_WITNESS"])
_PINNED = {"ARENA_WITNESS", *SETTINGS["pinned"]}
_OURS = {name: os.environ[name] for name in _PINNED if name in os.environ}
_FUTURES = __future__.annotations.compiler_flag
_ONLY_AST = 0x400
_compile, _get_code = builtins.compile, SourceFileLoader.get_code
_functions: dict[str, list[dict[str, Any]]] = {}


def install() -> None:
    _pin_variables()
    if SETTINGS["moved"]:  # An editable install would lead back to the user's own folder.
        old, new = SETTINGS["moved"]
        sys.path[:] = [
            new + p[len(old) :] if f"{p}/".startswith(f"{old}/") else p for p in sys.path
        ]
    for function in SETTINGS["functions"]:
        _functions.setdefault(os.path.realpath(function["file"]), []).append(function)
    if _functions:
        builtins.compile = _compile_witnessed
        SourceFileLoader.get_code = _get_code_uncached  # type: ignore[method-assign, assignment]
        sys.addaudithook(_audit)


def _pin_variables() -> None:
    """A .env file that overrides them would lead the application past us."""
    kind: Any = type(os.environ)
    assign = kind.__setitem__

    def pinned(self: Any, name: Any, value: Any) -> None:
        if name in _OURS or name not in _PINNED:
            assign(self, name, _OURS.get(name, value))

    kind.__setitem__ = pinned


def _witnessed_in(file: Any) -> list[dict[str, Any]] | None:
    name = os.fsdecode(file)
    if os.path.basename(name) in SETTINGS["names"]:
        return _functions.get(os.path.realpath(name))
    return None


def _compile_witnessed(
    source: Any,
    filename: Any,
    mode: str,
    flags: int = 0,
    dont_inherit: bool = False,
    *more: Any,
    **options: Any,
) -> Any:
    if not dont_inherit:  # From our caller, and not from this module.
        flags |= sys._getframe(1).f_code.co_flags & _FUTURES
    if mode == "exec" and not flags & _ONLY_AST and (functions := _witnessed_in(filename)):
        from _arena_rewrite import rewritten  # type: ignore[import-not-found]

        source = rewritten(source, filename, functions)
    return _compile(source, filename, mode, flags, True, *more, **options)


def _get_code_uncached(self: SourceFileLoader, fullname: str) -> Any:
    """Cached bytecode would hold the real function, and ours must not outlast this process."""
    if _witnessed_in(self.path):
        return _compile_witnessed(self.get_data(self.path), self.path, "exec", dont_inherit=True)
    return _get_code(self, fullname)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "cpython.run_file" and _witnessed_in(arguments[0]):
        _run_main(arguments[0])
    elif event == "subprocess.Popen" and arguments[3] is not None:
        _hand_on(arguments[3])


def _hand_on(variables: Any) -> None:
    """A child with variables of its own, such as an MCP server, may hold a witnessed function."""
    here = os.path.dirname(__file__)
    if isinstance(variables, dict) and all(isinstance(name, str) for name in variables):
        folders = filter(None, str(variables.get("PYTHONPATH", "")).split(os.pathsep))
        variables.update(_OURS, PYTHONPATH=os.pathsep.join(dict.fromkeys([here, *folders])))


def _run_main(file: str) -> None:
    """`python app.py` goes through no loader, so it is run here in Python's place."""
    main = vars(sys.modules["__main__"])
    main.update(__file__=file, __cached__=None, __loader__=SourceFileLoader("__main__", file))
    exec(main["__loader__"].get_code("__main__"), main)
    sys.exit()
