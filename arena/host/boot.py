"""Started as `python -I boot.py FD` in an environment where the core is not installed.

The packages are registered by location. Putting their parent on the path would let the core's
site-packages, or a folder named after a framework, shadow the environment's own.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path


def register(name: str, folder: Path) -> None:
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules[name] = module_from_spec(spec)


if __name__ == "__main__":
    register("arena", Path(__file__).parent.parent)
    register("frameworks", importlib.import_module("arena.paths").FRAMEWORKS)
    importlib.import_module("arena.host.fork_server").main(int(sys.argv.pop()))
