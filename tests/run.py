"""The checks, with their own set-up: `python tests/run.py [STEP [...]]`.

The steps are lint, types, docs and tests; with none named, it does all.
What follows `types` names frameworks, or `core`; what follows
`tests` goes to pytest.
"""

import asyncio
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FEATURE_CONFIG = ROOT / "tests/mypy-features.toml"
sys.path.insert(0, str(ROOT))

from arena import paths  # noqa: E402
from arena.errors import HarnessError  # noqa: E402
from arena.subjects.entry import locked_entry  # noqa: E402
from arena.subjects.environments import ensure_environment  # noqa: E402
from arena.subjects.frameworks import bundled_frameworks, load_framework  # noqa: E402
from tests import typescript  # noqa: E402


def python_for(name, lock, pythons=(), compiled=True):
    return asyncio.run(ensure_environment(name, lock, pythons, say, compiled)).program


def say(message):
    print(message, flush=True)


def call(*command):
    return subprocess.run(command, cwd=ROOT, check=False).returncode


def lint(python, _):
    ruff = call(python, "-m", "ruff", "check") | call(python, "-m", "ruff", "format", "--check")
    return ruff | typescript.lint(say)


def types(python, names):
    def check(name):
        if name == "core":
            generators = sorted(paths.ARENAS.rglob("*.py"))
            return mypy(name, python, ["arena", "docs/generate", *generators])
        entry = locked_entry(load_framework(bundled_frameworks()[name]))
        if entry.manifest.node:
            return typescript.types(entry, say)
        modules, manifest, status = sorted(entry.framework.folder.glob("*.py")), entry.manifest, 0
        for lock in (None, *entry.feature_locks):
            environment = python_for(name, entry.lock_text(lock), manifest.python, lock is None)
            files = [each for each in modules if manifest.lock_of(each.name) == lock]
            if lock:
                status |= mypy(f"{name}-{Path(lock).stem}", environment, files, FEATURE_CONFIG)
            else:
                others = [each for each in modules if each not in files]
                if (tracing := manifest.features.get("tracing")) and tracing.requirements:
                    others.append(paths.FRAMEWORKS / "shared/otel.py")
                status |= mypy(name, environment, files, checked_elsewhere=others)
        return status

    def mypy(name, environment, files, config=ROOT / "pyproject.toml", checked_elsewhere=()):
        # Shared, since much of the work is the packages that the environments have in common.
        cache = paths.cache() / "mypy" / config.stem
        command = [python, "-m", "mypy", "--python-executable", environment, "--cache-dir", cache]
        command += ["--config-file", config, "--no-error-summary", *files]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        # An adapter imports its parts, whose packages are in another lock.
        elsewhere = tuple(f"{each.relative_to(ROOT)}:" for each in checked_elsewhere)
        lines = [line for line in done.stdout.splitlines() if not line.startswith(elsewhere)]
        failed = done.returncode > 1 or (done.returncode and (lines or not done.stdout))
        say(f"mypy {name}: " + "\n".join([*lines, done.stderr] if failed else ["no errors"]))
        return int(bool(failed))

    return max(map(check, names or ["core", *bundled_frameworks()]))


def docs(python, _):
    # Never --quiet: it hides the warnings that --strict fails on.
    return call(python, "-m", "mkdocs", "build", "--strict", "-f", ".github/mkdocs.yml")


def tests(python, arguments):
    # Where Python writes no bytecode, each of a thousand commands would compile the core again.
    call(python, "-m", "compileall", "-q", "arena")
    parallel = (
        [] if arguments else ["-n", str(min(8, (os.cpu_count() or 1) + 1)), "--dist", "loadgroup"]
    )
    return call(python, "-m", "pytest", "-q", *parallel, *arguments)


def main(arguments):
    steps = {"lint": lint, "types": types, "docs": docs, "tests": tests}
    if arguments and arguments[0] not in steps:
        sys.exit(__doc__)
    try:
        python = python_for("development", (ROOT / "tests/requirements.txt").read_text())
        if arguments:
            return steps[arguments[0]](python, arguments[1:])
        with ThreadPoolExecutor() as pool:
            statuses = {name: pool.submit(step, python, []) for name, step in steps.items()}
        failed = [name for name, status in statuses.items() if status.result()]
        say(f"Failed: {', '.join(failed)}" if failed else "Lint, types, docs and tests all pass.")
        return int(bool(failed))
    except HarnessError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
