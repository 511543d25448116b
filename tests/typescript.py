"""Biome and tsc, for the Node worker and the adapters in TypeScript."""

import asyncio
import re
import subprocess
import tempfile
from pathlib import Path

from arena.subjects.node import npm
from arena.subjects.node.program import OLDEST
from arena.subjects.node.stage import OWN_FOLDER, stage

TESTS = Path(__file__).resolve().parent
STRICT = (
    *("--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "esnext"),
    # What Node asks of the TypeScript that it runs as it stands.
    *("--allowImportingTsExtensions", "--erasableSyntaxOnly", "--verbatimModuleSyntax"),
)


def tools(say):
    lock = (TESTS / "packages.txt").read_text()
    return asyncio.run(npm.ensure_environment("development", lock, OLDEST, say))


def lint(say, *options):
    own, root = tools(say), TESTS.parent
    files = [f for top in ("arena", "frameworks", "tests") for f in (root / top).rglob("*.ts")]
    command = [own.program, own.modules / ".bin/biome", "check", "--error-on-warnings"]
    command += ["--config-path", TESTS / "biome.json", *options, *files]
    return subprocess.run(command, cwd=root, check=False).returncode


def types(entry, say):
    own, manifest, status = tools(say), entry.manifest, 0
    entries = {manifest.main_module, *filter(None, (f.module for f in manifest.features.values()))}
    for lock in (None, *entry.feature_locks):
        installing = npm.ensure_environment(entry.name, entry.lock_text(lock), manifest.node, say)
        with tempfile.TemporaryDirectory() as scratch:
            folder = stage(entry.framework, lock, asyncio.run(installing).modules, Path(scratch))
            files = [each for each in sorted(entries) if manifest.lock_of(each) == lock]
            # What a build compiles is imported by no entry.
            built = any(map(manifest.build_of, files))
            files += [f for f in folder.glob("[!.]*/*.ts") if built]
            command = [own.program, own.modules / ".bin/tsc", *STRICT, "--types", "node"]
            command += ["--typeRoots", own.modules / "@types", f"{OWN_FOLDER}/worker.ts", *files]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        # An adapter imports its parts, whose packages are in another lock.
        elsewhere = tuple(f"{each}(" for each in entries if each not in files)
        errors = re.findall(r"^\S.*(?:\n .*)*", done.stdout, re.MULTILINE)
        own_errors = [each for each in errors if not each.startswith(elsewhere)]
        failed = bool(done.returncode and (own_errors or not errors))
        said = "\n".join([*own_errors, done.stderr]) if failed else "no errors"
        say(f"tsc {entry.name} {lock or manifest.lock_name}: {said}")
        status |= failed
    return status
