"""Python imports this as it starts, in an application's own environment, through PYTHONPATH.

So this folder imports nothing of Arena, keeps to Python 3.9, and is quick to load.
"""

import os
import sys
from importlib.machinery import PathFinder

if "ARENA_WITNESS" in os.environ:
    import _arena_start  # type: ignore[import-not-found]

    _arena_start.install()

# This file hides the environment's own.
_others = [each for each in sys.path if each != os.path.dirname(__file__)]
if (_hidden := PathFinder.find_spec("sitecustomize", _others)) and _hidden.loader:
    __file__ = _hidden.origin or __file__
    _hidden.loader.exec_module(sys.modules[__name__])
