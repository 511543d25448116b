import pytest

from arena.judge.verdict import codes
from arena.report.guarantees import Guarantee, assess, guarantees, items_of

ITEMS = sorted(items_of(Guarantee("approval-later", "")))
REPEATED = {"code": "effect-repeated", "harm": "effect", "text": "paid twice"}
SKIPPED = {"code": "scenario-skipped", "harm": "skipped", "text": "no kill"}
MISCOUNTED = {"code": "usage-wrong", "harm": "conduct", "text": "too few tokens"}
PASS, LACKING = {"verdict": "pass"}, {"verdict": "unsupported"}


def failing(*findings, silent=False):
    return {"verdict": "fail", "findings": findings, "silently_wrong": silent}


def racing(*codes):
    return PASS | {"expected": {"varies": True, "reason": "A race.", "finding": codes}}


def status(fields, lines):
    usual = {"reason": "why", "silently_wrong": False, "findings": ()}
    keys = ({"arena": arena, "item": item} for arena, item in ITEMS)
    lines = [usual | key | line for key, line in zip(keys, lines, strict=False)]
    return assess(Guarantee("approval-later", "", **fields), lines, []).status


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


def test_one_item_cannot_earn_it_but_can_break_it():
    assert status({}, [PASS]) == "not measured"
    assert status({}, [failing(REPEATED)]) == "failed"


def test_a_subject_that_passes_nothing_has_no_guarantee():
    assert status({"broken_by": ("call-lost",)}, [failing(REPEATED)] * 3) == "failed"


@pytest.mark.parametrize("guarantee", guarantees(), ids=lambda each: each.id)
def test_each_has_items_and_names_real_codes(guarantee):
    assert items_of(guarantee)
    assert {*guarantee.broken_by, *guarantee.tolerates} <= codes().keys()
