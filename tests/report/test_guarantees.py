"""From lines of trials to an answer, and from answers to a shortlist."""

from dataclasses import replace

import pytest

from arena.judge.verdict import codes
from arena.load.arenas import bundled_arenas
from arena.report.answers import WITH, Contender, Results, answer
from arena.report.guarantees import assess, bundled, guarantees, items_of
from arena.report.shortlist import shortlist

BY_ID = {each.id: each for each in guarantees()}
LATER, EDIT = BY_ID["approval-later"], BY_ID["edit"]
REPEATED = {"code": "effect-repeated", "harm": "effect", "text": "paid twice"}
STOPPED = {"code": "stopped", "harm": "ending", "text": "it stopped"}
SKIPPED = {"code": "scenario-skipped", "harm": "skipped", "text": "no kill"}
MISCOUNTED = {"code": "usage-wrong", "harm": "conduct", "text": "too few tokens"}
PASS, LACKING, ERROR = {"verdict": "pass"}, {"verdict": "unsupported"}, {"verdict": "error"}
SETTINGS = [
    {"id": "a", "name": "a=1", "reason": "A."},
    {"id": "a", "name": "a_too=1", "reason": "A needs it."},
    {"id": "b", "name": "b=1", "reason": "B."},
]


def failing(*findings, silent=False):
    return {"verdict": "fail", "findings": findings, "silently_wrong": silent}


def racing(*codes):
    return PASS | {"expected": {"varies": True, "reason": "A race.", "finding": codes}}


def trials(lines, profile="stock", guarantee=LATER):
    usual = {"reason": "why", "silently_wrong": False, "findings": (), "answer": ""}
    usual |= {"profile": profile, "wire": "chat", "repeat": 1}
    keys = ({"arena": arena, "item": item} for arena, item in sorted(items_of(guarantee)))
    return [usual | key | line for key, line in zip(keys, lines, strict=False)]


def status(fields, lines):
    return assess(replace(LATER, **{"every": False} | fields), trials(lines)).status


def answered(guarantee=LATER, **by_profile):
    """Each profile's trials all end alike. `stock_a` stands for stock+a."""
    lines = [
        line
        for name, each in by_profile.items()
        for line in trials([each] * 3, name.replace("_", "+"), guarantee)
    ]
    return answer(guarantee, lines, SETTINGS, {})


@pytest.mark.parametrize(
    ("fields", "last", "wanted"),
    [
        ({}, PASS, "met"),
        ({}, LACKING, "met"),
        ({"every": True}, LACKING, "unsupported"),
        ({"every": True}, LACKING | {"not_measured": True}, "not measured"),
        ({}, failing(REPEATED), "failed"),
        ({}, failing(MISCOUNTED), "met"),
        ({}, {"verdict": "error"}, "not measured"),
        ({}, PASS | {"arena": "other"}, "not measured"),
        ({}, PASS | {"upgrade_from": "1.0"}, "not measured"),
        ({}, racing(), "failed"),
        ({"broken_by": ("call-lost",)}, racing("effect-repeated"), "met"),
        ({"broken_by": ("effect-repeated",)}, racing("effect-repeated"), "failed"),
        ({"broken_by": ("call-lost",)}, failing(REPEATED), "met"),
        ({"broken_by": ("call-lost",)}, failing(SKIPPED), "not measured"),
        ({"broken_by": ("effect-repeated",)}, failing(SKIPPED, REPEATED), "failed"),
        ({"tolerates": ("effect-repeated",)}, failing(REPEATED), "met"),
        ({"silent": True}, failing(REPEATED), "met"),
        ({"silent": True}, failing(REPEATED, silent=True), "failed"),
    ],
)
def test_a_guarantee_is_met_only_on_evidence(fields, last, wanted):
    assert status(fields, [PASS, PASS, last]) == wanted


def test_a_subject_with_no_teams_earns_no_guarantee_about_them():
    (team,) = (each for each in guarantees() if each.id == "team-crash")
    lines = trials([LACKING, LACKING, PASS], guarantee=team)
    assert [each["item"] for each in lines] == ["delegate.kill", "handoff.kill", "instant"]
    assert assess(team, lines).status == "unsupported"


def test_one_item_cannot_earn_it_but_can_break_it():
    assert status({}, [PASS]) == "not measured"
    assert status({}, [failing(REPEATED)]) == "failed"


def test_a_subject_that_passes_nothing_has_no_guarantee():
    assert status({"broken_by": ("call-lost",)}, [failing(REPEATED)] * 3) == "failed"


def test_the_evidence_is_the_gravest_harm_and_then_the_plainest_item():
    def shown(lines):
        return assess(replace(LATER, shown_by=("deny",)), trials(lines)).evidence["item"]

    assert shown([PASS] * 3) == shown([failing(REPEATED)] * 3) == "deny"
    assert shown([PASS, failing(STOPPED), failing(REPEATED)]) == "two-pauses"


FAILS = failing(REPEATED)


@pytest.mark.parametrize(
    ("profiles", "words", "cited"),
    [
        ({"stock": PASS, "tuned": FAILS}, "yes", "stock"),
        ({"stock": FAILS, "tuned": PASS}, "yes, with its tuned settings", "tuned"),
        ({"tuned": PASS}, "yes, with its tuned settings", "tuned"),
        ({"tuned": PASS, "stock_a_b": PASS, "stock_b": PASS}, "yes, with b=1", "stock+b"),
        ({"stock_a": FAILS, "stock_b": FAILS, "stock_a_b": PASS}, "yes, with a=1 and b=1", None),
        ({"stock": FAILS, "tuned": FAILS}, "no", "tuned"),
        ({"stock": FAILS, "tuned": ERROR}, "no (as it comes)", "stock"),
        ({"stock": FAILS}, "no", "stock"),
        ({"stock": FAILS, "stock_a": ERROR, "tuned": FAILS}, "no", "tuned"),
        ({"stock": LACKING, "tuned": FAILS}, "no", "tuned"),
        ({"stock": LACKING, "tuned": LACKING}, "no (lacks it)", None),
        ({"stock": ERROR}, "not measured", None),
        ({}, "not measured", None),
    ],
)
def test_an_answer_names_the_least_that_was_seen_to_be_enough(profiles, words, cited):
    found = answered(**profiles)
    assert found.words == words
    assert cited is None or found.evidence.profile == cited


def test_a_setting_comes_with_those_beside_it_and_with_what_happens_without():
    found = answered(stock=FAILS, stock_a=PASS)
    assert (found.status, found.settings[0].beside) == (WITH, ("a_too=1",))
    assert found.without.profile == "stock"
    assert "paid twice" in found.why_without


def test_a_setting_is_shown_on_the_item_that_it_mends():
    lines = trials([PASS, PASS, FAILS]) + trials([PASS] * 3, "stock+b")
    found = answer(LATER, lines, SETTINGS, {})
    assert (found.evidence.item, found.without.item) == ("two-pauses", "two-pauses")


def test_findings_that_are_beside_the_point_do_not_keep_it_from_being_earned():
    fields = {"broken_by": ("call-lost",), "tolerates": ("effect-repeated",)}
    assert status(fields, [FAILS] * 3) == "met"


@pytest.mark.parametrize(
    ("edit", "qualifies", "settings"),
    [
        ({"stock": PASS, "tuned": PASS}, True, ["a=1"]),
        ({"stock": FAILS, "stock_b": PASS, "tuned": PASS}, True, ["a=1", "b=1"]),
        ({"stock": FAILS, "tuned": PASS}, True, None),
        ({"stock": PASS, "tuned": FAILS}, False, ["a=1"]),
        ({"stock": PASS}, False, ["a=1"]),
    ],
)
def test_one_profile_must_meet_every_need(edit, qualifies, settings):
    answers = {LATER.id: answered(stock=FAILS, stock_a=PASS, tuned=PASS)}
    answers[EDIT.id] = answered(EDIT, **edit)
    results = Results("", "mock", (), (Contender("f", "f", "", "chat", answers),))
    (choice,) = shortlist(results, [LATER, EDIT])[not qualifies]
    assert (choice.settings and [each.name for each in choice.settings]) == settings
    assert bool(choice.unmet) != qualifies


@pytest.mark.parametrize("guarantee", guarantees(), ids=lambda each: each.id)
def test_each_names_all_its_arenas_and_only_real_items_and_codes(guarantee):
    tagged = {n for n in bundled_arenas() if any(guarantee.id in i.tags for i in bundled(n).items)}
    assert tagged == set(guarantee.arenas) != set()
    assert set(guarantee.shown_by) <= {item for _, item in items_of(guarantee)}
    assert {*guarantee.broken_by, *guarantee.tolerates} <= codes().keys()
