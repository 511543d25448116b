"""Each page's commands are run as they stand, in order, from an empty folder.

A command that ends in `# exits with N` must do so. A block under `<!-- not run: REASON -->` is
left out, and a block under a line that is only a `file name` is written to that file.
"""

import re
import shlex
import subprocess
import sys
from functools import cache

import pytest

from tests.support import ROOT, cli, environment

BLOCK = re.compile(
    r"(?:^<!-- not run: (?P<why>[^\n]+) -->\n\n?|^(?P<add>Add to )?`(?P<file>[^`\s]+)`\n\n)?"
    r"^```(?P<language>\w*)\n(?P<text>.*?)^```",
    re.MULTILINE | re.DOTALL,
)
TESTED_APART = ("tutorial.md", "apps.md", "found.md")
"""By test_tutorial.py, by test_packaging.py, and against the figures."""
PAGES = ["README.md", *sorted(str(p.relative_to(ROOT)) for p in (ROOT / "docs").rglob("*.md"))]


def blocks(page):
    return list(BLOCK.finditer((ROOT / page).read_text(encoding="utf-8")))


def commands(block):
    return block["text"].replace("\\\n", "").splitlines() if block["language"] == "sh" else []


def script(page):
    lines = []
    for block in (each for each in blocks(page) if not each["why"]):
        if block["file"]:
            name, sign = shlex.quote(block["file"]), ">>" if block["add"] else ">"
            lines.append(f"printf %s {shlex.quote(block['text'])} {sign} {name}")
        for line in commands(block) if not block["file"] else ():
            if fails := re.fullmatch(r"(.*?) +# exits with (\d+).*", line):
                line = f"status=0; {fails[1]} || status=$?; test $status = {fails[2]}"
            lines.append(line)
    return "\n".join(lines) if any("arena " in line for line in lines) else ""


@pytest.mark.frameworks
@pytest.mark.parametrize("page", [p for p in PAGES if script(p) and not p.endswith(TESTED_APART)])
def test_the_commands_run(page, tmp_path):
    programs, folder = tmp_path / "bin", tmp_path / "empty"
    programs.mkdir()
    folder.mkdir()
    arena = f"#!{sys.executable}\nimport sys\nfrom arena.cli import main\nsys.exit(main())\n"
    for name, text in (("arena", arena), ("python", f'#!/bin/sh\nexec {sys.executable} "$@"\n')):
        (programs / name).write_text(text)
        (programs / name).chmod(0o755)
    env = environment()
    env["PATH"] = f"{programs}:{env['PATH']}"
    options = {"cwd": folder, "env": env, "capture_output": True, "text": True, "timeout": 900}
    done = subprocess.run(["sh", "-exc", script(page)], **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


@cache
def options_of(command):
    result = cli(command, "--help")
    assert result.status == 0, command
    return set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", result.stdout))


def test_those_that_are_not_run_name_real_commands_and_options():
    lines = [line for page in PAGES for b in blocks(page) if b["why"] for line in commands(b)]
    offered = [found[1] for line in lines if (found := re.search(r"\barena (\w.*)", line))]
    assert offered
    for command, *words in (shlex.split(e.partition(" -- ")[0], comments=True) for e in offered):
        flags = {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}
        assert flags <= options_of(command), (command, words)
