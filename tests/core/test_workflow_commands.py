"""Nothing that is printed acts as a command in GitHub Actions."""

import io
import itertools
import json
import re

from arena.report.text import GuardedStream, visible
from tests.support import LOOKUP_ITEM, cli, write_adapter, write_arena

TEXT = "::error::one\n  ::add-mask::two\r::notice::three and ##[error]four"


def commands(printed):
    """As the runner reads a log."""
    lines = re.split(r"[\r\n]", printed)
    return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]


def test_no_way_of_splitting_the_text_lets_one_through():
    for letters in itertools.product(":#[ \nx", repeat=5):
        text, printed = "".join(letters), []
        for size in (1, 2, 5):
            guarded = GuardedStream(stream := io.StringIO())
            for start in range(0, 5, size):
                guarded.write(text[start : start + size])
            printed.append(stream.getvalue())
        assert (commands(printed[0]), len(set(printed))) == ([], 1), text
        assert commands(text) or printed[0] == text
    assert commands(visible("\u3000::error::x")) == []


def test_no_command_prints_one(run, tmp_path):
    item = LOOKUP_ITEM | {"input": TEXT, "description": TEXT, "checks": []}
    call = {"name": "find_order", "arguments": {"order_id": TEXT}}
    arena = write_arena(tmp_path / "a", [item], {"lookup": [{"calls": [call]}, {"text": TEXT}]})
    raising = write_adapter(tmp_path / "raising", f"def run(task):\n    raise ValueError({TEXT!r})")
    ran = run("-f", "baseline", "-f", raising, "-a", arena, "--junit", "/dev/stdout")
    plain = run("-f", "baseline", "-a", write_arena(tmp_path / "plain/a"))
    trial = ("show", ran.folder, "baseline", "a", "lookup")
    request, snapshot = cli(*trial, "--request", 1), cli("snapshot", ran.folder)
    diffs = [
        cli("diff", plain.folder, ran.folder, "--full", "--format", form)
        for form in ("terminal", "markdown", "json")
    ]
    results = [
        *(ran, request, snapshot, *diffs, cli(*trial, "--full")),
        cli("show", ran.folder, "raising", "a", "lookup", "--full"),
        *(cli("validate", TEXT), cli("doctor", TEXT)),
    ]
    for result in results:
        assert "four" in result.stdout + result.stderr
        assert commands(result.stdout) + commands(result.stderr) == []
    for result in (request, snapshot, diffs[-1]):
        assert "##[error]four" in json.dumps(json.loads(result.stdout))


def test_nor_does_a_handler(run, tmp_path):
    assert cli("new", tmp_path / "a").status == 0
    with open(tmp_path / "a/tools.py", "a") as file:
        file.write(f"\nprint({TEXT!r})\n")
    for result in (cli("validate", tmp_path / "a"), run("-f", "baseline", "-a", tmp_path / "a")):
        assert ("four" in result.stdout, commands(result.stdout)) == (True, [])
