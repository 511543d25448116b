"""The terminal, the chart, the report, the README and `choose` give the same answers.

Each is read back as a person would see it, and all are held against `choose --format json`.
"""

import json
import re
from xml.etree import ElementTree

import pytest

from arena.report.guarantees import guarantees
from tests.support import ROOT, cli

pytestmark = pytest.mark.xdist_group("browser")
CELL = r"(?:yes \[\d+\](?! Needs)|yes|no \(n/a\)|not measured|no\*?)†?"


def chosen(*arguments):
    return json.loads(cli("choose", *arguments, "--format", "json").stdout)


def label(row):
    return f"{row['framework']} {row['version']}".strip()


def in_words(answer):
    names = " and ".join(each["name"] for each in answer["settings"]) or "its tuned settings"
    words = answer["status"].replace("yes with a setting", f"yes, with {names}")
    words += " (lacks it)" * answer["lacks"] + " (as it comes)" * answer["stock_only"]
    return words + " †" * answer["by_the_adapter"]


def wanted(*run):
    rows = chosen(*run)["qualify"]
    return {label(row): {k: in_words(v) for k, v in row["guarantees"].items()} for row in rows}


def leading(answers):
    """By the rule in the manual: the headline ones first, and only what was measured."""
    measured = [g for g in guarantees() if {a[g.id] for a in answers.values()} != {"not measured"}]
    ids = [each.id for each in sorted(measured, key=lambda each: not each.headline)][:6]
    return {name: [own[each] for each in ids] for name, own in answers.items()}


def from_a_table(text, names):
    """Rows of short cells, with numbered notes below them."""
    flat = " ".join(text.split())
    notes = dict(re.findall(r"\[(\d+)\] Needs: (.*?)\.(?= \[\d+\] Needs| \(n/a\)| [*†¶])", flat))

    def whole(cell):
        cell = re.sub(r" \[(\d+)\]", lambda found: f", with {notes[found[1]]}", cell)
        return cell.replace("(n/a)", "(lacks it)").replace("*", " (as it comes)").replace("†", " †")

    rows = {n: re.search(rf"(?:^| ){re.escape(n)}((?: {CELL})+)(?= )", flat)[1] for n in names}
    return {name: list(map(whole, re.findall(CELL, row))) for name, row in rows.items()}


def from_a_terminal(output, names):
    return from_a_table(output.partition("\n\n")[0] + " ¶", names)


def from_a_chart(path, names):
    texts = ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")
    return from_a_table(" ".join(each.text for each in texts) + " ¶", names)


def from_the_report(browser, site):
    browser.open(site)
    cells = browser.evaluate(
        "[...document.querySelectorAll('.cell')].map(e => [e.closest('tr').querySelector('a')"
        ".textContent, e.dataset.need, e.textContent.slice(2)])"
    )
    found = {}
    for name, need, words in cells:
        found.setdefault(name, dict.fromkeys((g.id for g in guarantees()), "not measured"))
        found[name][need] = re.sub(r"^yes( †)? (with .*)", r"yes, \2\1", words)
    return found


def test_on_the_shipped_results(browser, shipped_site):
    answers = wanted()
    assert len(answers) == 16
    readme = re.search(
        r"generated: guarantees -->(.*?)<!--", (ROOT / "README.md").read_text(), re.S
    )
    as_shown = re.sub(r"\\|\||^- ", "", readme[1], flags=re.MULTILINE) + " ¶"
    assert from_a_table(as_shown, answers) == leading(answers)
    assert from_a_terminal(cli("choose").stdout, answers) == leading(answers)
    assert from_a_chart(ROOT / "docs/guarantees.svg", answers) == leading(answers)
    assert from_the_report(browser, shipped_site) == answers


def test_a_no_says_so_where_the_settings_were_only_measured_in_part(browser, run):
    part = ("-a", "durable_state", "--item", "plain.effect-2", "--profile", "stock,tuned")
    result = run("-f", "baseline", *part)
    assert cli("chart", result.folder).status == cli("report", result.folder).status == 0
    answers = wanted(result.folder)
    assert list(leading(answers).values()) == [["no (as it comes)"]]
    assert from_a_terminal(cli("choose", result.folder).stdout, answers) == leading(answers)
    assert from_a_chart(result.folder / "charts/guarantees.svg", answers) == leading(answers)
    assert from_the_report(browser, (result.folder / "report/index.html").as_uri()) == answers


def test_on_a_run_and_with_its_trials(browser, reported):
    answers = wanted(reported.folder)
    assert cli("chart", reported.folder).status == 0
    assert from_a_terminal(reported.stdout, answers) == leading(answers)
    assert from_a_chart(reported.folder / "charts/guarantees.svg", answers) == leading(answers)
    assert from_the_report(browser, reported.site) == answers
    for name, own in answers.items():
        lines = [each for each in reported.trials if label(each) == name]
        race = {t["profile"]: t["verdict"] for t in lines if t["item"] == "approved-at-once"}
        assert (own["approval-race"] == "yes") == (race["stock"] == "pass")
        assert (own["approval-race"] == "no") == ("pass" not in race.values())
        ran = {
            t["profile"] for t in lines for f in t["findings"] if f["code"] == "call-refused-ran"
        }
        assert (own["refused-never-runs"] == "yes") == ("stock" not in ran)
        assert (own["refused-never-runs"] == "no") == (ran == {"stock", "tuned"})
        assert own["once-with-key"] == own["gate-holds"] == "not measured"


@pytest.mark.parametrize(
    "needs", ["approval-race,once-with-key", "edit,mcp,history-sound", "once-without-key", "tokens"]
)
def test_on_a_shortlist(browser, shipped_site, needs):
    found = chosen("--need", needs)
    browser.open(f"{shipped_site}#view=choose&needs={needs}")
    assert browser.texts("#qualifying h3 a") == list(map(label, found["qualify"]))
    assert browser.texts("#others h3 a") == list(map(label, found["rejected"]))
    names = [each["name"] for row in found["qualify"] for each in row["settings"]]
    assert sorted(browser.texts("#qualifying code")) == sorted(names)
    ratios = [f"at {row['tokens_ratio']:.2f}×" for row in found["qualify"]]
    assert re.findall(r"at \S+×", "".join(browser.texts("#qualifying h3"))) == ratios
