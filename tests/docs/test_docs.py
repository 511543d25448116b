"""The docs are true: their figures agree with expected.json, and their commands run."""

import re
import shlex
from dataclasses import replace

import pytest

from arena.cli import COMMANDS
from arena.report.shipped import ANSWERS, EVIDENCE
from arena.run.expectations import matches
from arenas.explored.generate import faults
from docs.generate.agreement import disagreements
from docs.generate.blocks import failing
from docs.generate.feature_blocks import executors
from docs.generate.figures import Figures
from docs.generate.pages import pages
from docs.generate.shipping import Shipment
from tests.support import ROOT, cli

pytestmark = pytest.mark.xdist_group("figures")


@pytest.fixture(scope="module")
def figures():
    return Figures.load()


@pytest.fixture(scope="module")
def shipment(figures):
    return Shipment.load(figures)


def test_the_figures_agree_with_the_locks_manifests_and_expectations(shipment):
    assert list(disagreements(shipment)) == []


def test_an_extended_item_shows_what_its_twin_in_the_core_does(figures):
    def shown(key):
        line = figures.lines[key]
        return line["verdict"], [each["code"] for each in line["findings"]]

    extended = [key for key, trial in figures.planned.items() if "extended" in trial.item.tags]
    assert extended
    assert [k for k in extended if shown(k) != shown((*k[:3], k[3][:-1] + "2"))] == []


def pays_a_keyed_call_twice(item, found):
    keyed = {tool.name for tool in item.tools if tool.idempotent}
    return "effect-repeated" in found and any(kill.tool in keyed for kill in item.schedule.kills)


def refuted(item, found):
    """The guarantees that a trial's findings contradict, whatever its item is tagged with."""
    team = any(need.startswith("team_") for need in item.needs)
    if found & {"call-refused-ran", "call-unapproved"}:
        yield "refused-never-runs"
    if pays_a_keyed_call_twice(item, found):
        yield "team-once-with-key" if team else "once-with-key"
    if item.schedule.kills and "finished-effect-repeated" in found:
        yield "team-crash" if team else "no-finished-repeat"
    if item.race_points and found & {"effect-repeated", "finished-effect-repeated"}:
        yield "approval-race"


def test_no_bundled_trial_contradicts_a_shipped_yes(figures, shipment):
    answers = {row.framework: row.answers for row in shipment.results.contenders}
    against = [
        (key, need)
        for key, trial in figures.planned.items()
        for need in refuted(trial.item, {each["code"] for each in figures.lines[key]["findings"]})
    ]
    assert len({need for _, need in against}) == 6
    assert [
        (key, need) for key, need in against if key[1] in answers[key[0]][need].kept_under
    ] == []


def test_a_changed_verdict_is_a_disagreement(figures):
    key = ("baseline", "stock", "durable_state", "plain.effect-2")
    changed = replace(
        figures, lines=figures.lines | {key: figures.lines[key] | {"verdict": "pass"}}
    )
    problems = disagreements(Shipment.load(changed))
    assert any(problem.startswith(" ".join(key)) for problem in problems)


def test_the_shipped_trials_name_no_folder_of_the_machine_that_ran_them():
    text = ANSWERS.read_text() + EVIDENCE.read_text()
    assert re.findall(r"/(?:tmp|root|home|work|Users|var)/[\w./-]*", text) == []


def test_generated_text_is_current(shipment):
    stale = [path.name for path, text in pages(shipment) if path.read_text("utf-8") != text]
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
    return [words[words.index("arena") + 1 :] for words in lines if "arena" in words[:3]]


@pytest.mark.frameworks
def test_the_main_job_runs(tmp_path):
    """On its default frameworks and arenas but with one item, to save minutes."""
    assert ["run"] in commands("README.md")
    result = cli("run", "--item", "one-call", cwd=tmp_path)
    assert "claude_agent_sdk, crewai, letta. Add them with -f all" in result.stderr
    assert (result.status, "13 passed" in result.stdout) == (0, True)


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


@pytest.mark.frameworks
def test_the_readme_opens_on_real_output(run):
    def plain(text):
        return re.sub(r"(?m)^ *\d+ ms|\[id \w+\]|\([\d,]+ B\)", "", text).splitlines()

    words = next(each for each in commands("README.md") if "--item" in each)
    readme, result = (ROOT / "README.md").read_text(encoding="utf-8"), run(*words[1:])
    quoted = plain(re.search(r"```text\n(.*?)```", readme, re.DOTALL)[1])
    shown = plain(cli("show", result.folder).stdout)
    assert [q for q in quoted if not any(s.startswith(q.removesuffix("...")) for s in shown)] == []
    assert f"LangGraph {result.only['version']} pays twice" in readme
