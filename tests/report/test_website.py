"""The report, opened from disk in a real browser."""

import shutil

import pytest

from tests.support import ROOT, agent, cli, paste, read_trials, wait_until

pytestmark = pytest.mark.xdist_group("browser")
VIEWS = [
    *("guarantees", "choose&needs=approval-race", "causes", "matrix", "compare", "charts"),
    *("frameworks", "framework&entry=agent", "cell&entry=agent&arena=human_in_the_loop"),
    *("trial&entry=agent&arena=human_in_the_loop&item=deny&need=refused-never-runs", "toString"),
]


def cell(entry, need):
    return f"a.cell[data-entry^='{entry}'][data-need='{need}']"


def test_from_a_no_to_its_trial_and_its_request_by_keyboard(browser, reported):
    browser.open(reported.site)
    browser.tab_to(cell("agent", "refused-never-runs"))
    browser.enter()
    assert "ran after the approver said no" in browser.texts(".claim")[0]
    assert any("refuses issue_refund" in text for text in browser.texts(".timeline li"))
    for _ in range(2):
        browser.click(".timeline a")
        assert "Refund 40 euros on order A-17." in browser.texts("details[open] pre")[0]
        browser.click("details[open] summary")
    link = browser.evaluate("location.href")
    browser.open(reported.site)
    browser.open(link)
    assert browser.texts("details[open] summary")[0].startswith("Request 1")


def test_a_yes_links_to_a_trial_that_shows_it(browser, shipped_site):
    browser.open(shipped_site)
    browser.click(cell("langgraph", "refused-never-runs"))
    assert any("refuses issue_refund" in text for text in browser.texts(".timeline li"))
    browser.open(shipped_site)
    browser.click(cell("langgraph", "once-without-key"))
    assert "AGAIN: issue_refund" in browser.texts(".timeline .again")[0]
    browser.open(shipped_site)
    browser.click(cell("langgraph", "once-with-key"))
    assert browser.texts(".claim code") == ["durability='sync'"]
    assert "stock+sync" in browser.texts(".lead")[0]
    assert (len(browser.texts(".timeline .kill")), browser.texts(".timeline .again")) == (1, [])
    browser.click(".claim a")
    assert "stock settings" in browser.texts(".lead")[0]
    assert browser.texts(".timeline .again")


def test_the_profile_switch_changes_the_counts(browser, reported):
    count = "a.cell[href*='entry=baseline'][href*='human_in_the_loop'] b"
    browser.open(f"{reported.site}#view=matrix")
    assert browser.texts(count) == ["22/25"]
    browser.click("#tab-tuned")
    assert browser.texts(count) == ["25/25"]


def test_needs_give_a_shortlist_with_the_one_setting_and_reasons(browser, reported):
    browser.open(f"{reported.site}#view=choose")
    assert "not measured" in browser.texts("label:has([value=once-with-key])")[0]
    assert "not measured" not in browser.texts("label:has([value=approval-race])")[0]
    browser.click("input[value=approval-twice]")
    assert "as it comes" in browser.texts("#qualifying h3")[-1]
    browser.click("input[value=refused-never-runs]")
    fresh_ids = "Replace a missing or repeated call id"
    assert browser.texts("#qualifying code") == [fresh_ids]
    assert browser.texts("#others h3 a") == ["agent"]
    assert "after the approver said no" in browser.texts("#others li")[0]
    browser.click("input[value=approval-race]")
    assert browser.texts("#qualifying code") == [fresh_ids, "Lock the stored run"]
    browser.click("input[value=once-with-key]")
    assert browser.texts("#qualifying h3") == []
    assert "not measured" in browser.texts("#others article")[0]


def test_on_a_phone_the_result_stays_in_view_and_the_place_is_kept(browser, shipped_site):
    browser.emulate(390, 700)
    browser.open(f"{shipped_site}#view=choose")
    browser.tab_to("input[value=ag-ui]")
    browser.click("input[value=ag-ui]")
    assert browser.in_view(".status")
    assert "qualify" in browser.texts(".status")[0]
    browser.tab_to("#qualifying li a")
    place = browser.evaluate("scrollY")
    browser.enter()
    browser.back()
    assert browser.evaluate("scrollY") == place > 0
    assert browser.evaluate("document.activeElement.matches('#qualifying li a')")
    browser.click("#tab-Frameworks")
    browser.click("#tab-Choose")
    assert browser.evaluate("scrollY") == place
    assert browser.evaluate("document.querySelector('input[value=ag-ui]').checked")


@pytest.mark.parametrize(("width", "scheme"), [(1400, "light"), (390, "dark")])
@pytest.mark.parametrize("view", VIEWS)
def test_every_view_fits_and_keeps_the_focus_in_sight(browser, reported, view, width, scheme):
    browser.emulate(width, 600, scheme)
    browser.open(f"{reported.site}#view={view}")
    assert len(browser.texts("h1")) == 1
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    for _ in range(min(24, len(browser.texts("a, input, select, button")))):
        browser.press("Tab")
        assert browser.in_view(":focus"), browser.texts(":focus")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_stands_out_from_its_background(browser, reported, scheme):
    browser.emulate(1400, 900, scheme)
    for view in VIEWS:
        browser.open(f"{reported.site}#view={view}")
        assert browser.least_contrast() >= 4.5, view


@pytest.mark.parametrize(
    ("link", "named"),
    [
        ("view=matrix&profile=stock%2Block", "the profile stock+lock"),
        ("view=compare&a=baseline@9.9", "baseline@9.9"),
        ("view=framework&entry=baseline@9.9", "baseline@9.9"),
        ("view=choose&needs=none", "the guarantee none"),
    ],
)
def test_a_link_to_what_the_run_lacks_gets_a_notice(browser, reported, link, named):
    browser.open(f"{reported.site}#{link}")
    assert browser.texts("h1") == ["Not in this report"]
    assert f"names {named}," in browser.texts("main p")[0]


def test_two_that_fail_one_item_in_different_ways_differ(browser, run):
    result = run("-f", "baseline", "--agent", agent("never-ask"), "--item", "approved-at-once")
    assert [(t["verdict"], t["silently_wrong"]) for t in result.trials] == [("fail", True)] * 2
    assert cli("report", result.folder).status == 0
    browser.open(f"{(result.folder / 'report/index.html').as_uri()}#view=compare")
    (row,) = browser.texts("section:last-child tbody tr")
    assert "call-unapproved" in row


@pytest.mark.parametrize(
    ("entry", "arena", "offers"),
    [("baseline@0.1.0", "human_in_the_loop", 3), ("agent", "markup", 2)],
)
def test_every_offered_command_runs_as_pasted(browser, reported, entry, arena, offers):
    browser.open(f"{reported.site}#view=cell&entry={entry}&arena={arena}")
    browser.click("tbody a")
    again, *others = (paste(each, reported.cwd) for each in browser.texts("pre.command"))
    assert "1 of 1 trial: 0 passed" in again.stdout
    assert [each.status for each in others] == [0] * (offers - 1)
    assert "FAIL" in others[0].stdout


def test_charts_say_what_they_show_and_how_they_were_timed(browser, reported):
    browser.emulate(390, 700)
    browser.open(f"{reported.site}#view=charts")
    wait_until(lambda: browser.evaluate("[...document.images].every(each => each.complete)"))
    assert browser.evaluate("Math.max(...[...document.images].map(e => e.naturalWidth))") <= 370
    words = browser.evaluate("document.images[0].alt")
    assert " at once" in words
    assert "baseline 0.1.0: " in words


def test_a_recorded_application_leads_with_its_causes(browser, tmp_path):
    made = cli("new", "--app", "shop", cwd=tmp_path).stdout
    assert paste(made.partition("To record it: ")[2], tmp_path).status == 0
    shop = tmp_path / "shop"
    cli("run", "-a", "refund", "--item", "replay,kill.effect-*", "--out", "run", cwd=shop)
    assert cli("report", "run", cwd=shop).status == 0
    browser.open((shop / "run/report/index.html").as_uri())
    assert "twice when it is killed" in browser.texts("h3")[0]
    assert "Remedy: " in browser.texts("article")[0]
    browser.click(".links a")
    again, shown = (paste(each, shop) for each in browser.texts("pre.command"))
    assert (again.status, shown.status) == (1, 0)


def test_an_exploration_leads_with_its_causes(browser, tmp_path):
    cli("explore", "--agent", agent("no-tools"), "--trials", 1, "--out", "search", cwd=tmp_path)
    assert cli("report", "search", cwd=tmp_path).status == 0
    browser.open((tmp_path / "search/report/index.html").as_uri())
    assert browser.texts("h1") == ["What the search found"]
    assert browser.texts("h3")[0].endswith(" in plain")
    browser.click(".links a")
    assert paste(browser.texts("pre.command")[0], tmp_path).status == 1
    (again,) = (tmp_path / "runs").iterdir()
    assert [each["item"] for each in read_trials(again)] == ["plain"]


def test_a_live_report_gives_intervals_and_names_the_model(browser, tmp_path):
    assert cli("report", ROOT / "tests/samples/live-1", "--out", tmp_path).status == 0
    browser.open((tmp_path / "index.html").as_uri())
    assert browser.texts("td[data-label='95% interval']")[0] == "61% to 100%"
    assert "smollm2" in browser.texts("section li")[0].lower()


def test_markup_is_shown_as_text(browser, reported):
    browser.open(f"{reported.site}#view=cell&entry=agent&arena=markup")
    assert browser.texts("tbody th") == [reported.markup]
    browser.click("tbody a")
    assert "<b>bold</b>" in browser.texts(".timeline li")[-1]
    assert browser.texts("main img, main a[href^=javascript]") == []
    browser.open(f"{reported.site}#view=causes")
    assert browser.texts("main img") == []
    assert browser.evaluate("window.ran") is None


def test_the_page_alone_says_what_it_lacks(shared_browser, reported, tmp_path):
    shutil.copy(reported.folder / "report/index.html", tmp_path)
    shared_browser.call("Page.navigate", url=(tmp_path / "index.html").as_uri())
    said = "document.readyState === 'complete' && document.body.innerText.includes('whole folder')"
    wait_until(lambda: shared_browser.evaluate(said))
