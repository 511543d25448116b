"""An adapter's sources, laid out as the Node project that they are written for."""

import json
import shutil
from pathlib import Path

from arena import paths
from arena.subjects.manifest import Framework
from arena.subjects.node.lock import package_name

HOST = paths.PACKAGE / "host" / "node"
OWN_FOLDER = ".arena"
"""Holds the worker and the adapter API. Build tools pass over a name that begins with a dot."""


def stage(framework: Framework, lock: str | None, modules: Path, into: Path) -> Path:
    """A copy, since Node finds packages only above a file, and a build writes beside it."""
    adapter, manifest = framework.folder, framework.manifest
    for source in (*adapter.glob("*.ts"), *adapter.glob("[!.]*/*.ts")):
        if source.parent.name != "node_modules":
            (target := into / source.relative_to(adapter)).parent.mkdir(exist_ok=True)
            shutil.copyfile(source, target)
    shutil.copytree(HOST, into / OWN_FOLDER, copy_function=shutil.copyfile)
    (into / "node_modules").symlink_to(modules)
    required = manifest.feature_locks()[lock] if lock else manifest.requires
    project = {
        "type": "module",
        "imports": {"#arena": f"./{OWN_FOLDER}/api.ts"},
        # A bundler may decide by these which imports it follows.
        "dependencies": {package_name(each): "*" for each in required},
    }
    (into / "package.json").write_text(json.dumps(project))
    return into
