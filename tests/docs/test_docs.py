"""The docs are true: their figures agree with expected.json, and their commands run."""

import re
import shlex
from dataclasses import replace

import pytest

from arena.cli import COMMANDS
from arena.run.expectations import matches
from arenas.explored.generate import faults
from docs.generate.agreement import disagreements
from docs.generate.blocks import failing
from docs.generate.feature_blocks import executors
from docs.generate.figures import Figures
from docs.generate.pages import pages
from tests.support import ROOT, cli


@pytest.fixture(scope="module")
def figures():
    return Figures.load()


def test_the_figures_agree_with_the_locks_manifests_and_expectations(figures):
    assert list(disagreements(figures)) == []


def test_an_extended_item_shows_what_its_twin_in_the_core_does(figures):
    def shown(key):
        line = figures.lines[key]
        return line["verdict"], [each["code"] for each in line["findings"]]

    extended = [key for key, trial in figures.planned.items() if "extended" in trial.item.tags]
    assert extended
    assert [k for k in extended if shown(k) != shown((*k[:3], k[3][:-1] + "2"))] == []


def test_a_changed_verdict_is_a_disagreement(figures):
    key = ("baseline", "stock", "durable_state", "plain.effect-2")
    changed = replace(
        figures, lines=figures.lines | {key: figures.lines[key] | {"verdict": "pass"}}
    )
    assert any(problem.startswith(" ".join(key)) for problem in disagreements(changed))


def test_generated_text_is_current(figures):
    stale = [path.name for path, text in pages(figures) if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run: python -m docs.generate"


def test_wrong_usage_is_not_shown_as_another_fault(figures):
    key = ("pydantic_ai", "stock", "sandbox", "loop-spins")

    def tables(code):
        line = figures.lines[key] | {"verdict": "fail", "findings": [{"code": code}]}
        return shown(replace(figures, lines=figures.lines | {key: line}))

    def shown(these):
        return [failing(these, ["sandbox/loop-*"]), executors(these, [])]

    assert tables("usage-wrong") == shown(figures)
    assert all(a != b for a, b in zip(tables("stopped"), shown(figures), strict=True))


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    lines = (shlex.split(line, comments=True) for block in blocks for line in block.splitlines())
    return [words[3:] for words in lines if words[:3] == ["python", "-m", "arena"]]


@pytest.mark.frameworks
@pytest.mark.parametrize("page", ["README.md", "docs/index.md"])
def test_the_commands_shown_run(page, tmp_path):
    assert len(commands(page)) >= 4
    for words in commands(page):
        # The main job, on its default frameworks and arenas but with one item, to save minutes.
        result = cli(*words, *["--item", "one-call"] * (words == ["run"]), cwd=tmp_path)
        assert result.status == 0, (words, result.stdout, result.stderr)
        if words == ["run"]:
            assert "claude_agent_sdk, crewai, letta. Add them with -f all" in result.stderr
            assert "13 passed" in result.stdout


def test_each_finding_names_trials_that_its_command_shows_failing(figures):
    runs = [words for words in commands("findings.md") if "--item" in words]
    assert len(runs) >= 8
    for words in runs:
        options = [word for word in words[1:] if word != "--stream"]
        given = dict(zip(options[::2], options[1::2], strict=True))
        key = (given["-f"], given.get("--profile", "stock"), given["-a"], given["--item"])
        line = figures.lines[key]
        if "--stream" in words:  # The figures are of whole replies.
            known = figures.planned[key].entry.framework.expectations
            assert any(matches(each, line | {"stream": True}) for each in known), words
        else:
            assert line["verdict"] == "fail" or line["stopped"], words


def test_each_fault_on_the_explorers_page_was_measured_with_its_finding(figures):
    assert len(commands("docs/found.md")) == len(faults()) > 0
    for fault in faults():
        line = figures.lines[fault.framework, fault.profile, "explored", fault.item]
        assert fault.finding in [each["code"] for each in line["findings"]], fault


@pytest.mark.parametrize("command", COMMANDS)
def test_the_reference_has_every_command_and_option(command):
    reference = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    reference += (ROOT / "docs/recordings.md").read_text(encoding="utf-8") * (command == "record")
    options = set(
        re.findall(r"^  (?:-\w.*?, )?(--[\w-]+)", cli(command, "--help").stdout, re.MULTILINE)
    )
    assert f"`{command}" in reference
    assert {option for option in options - {"--help"} if option not in reference} == set()
