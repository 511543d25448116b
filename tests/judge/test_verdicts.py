"""The invariants and the verdict, on literal histories."""

from dataclasses import replace

import pytest

from arena.history.events import Blocked, PlainTaskTried
from arena.judge.checks.registry import kinds
from arena.judge.verdict import codes
from tests.judge import corner_cases, story_cases, upset_cases
from tests.judge.check_cases import CASES
from tests.judge.stories import EITHER, Story
from tests.judge.story_cases import FAULT, GATED, KILLED, UNKNOWN, A, fault, paid

STORIES = [*story_cases.STORIES, *upset_cases.STORIES, *corner_cases.STORIES]


@pytest.mark.parametrize(("story", "wanted"), [pytest.param(*s[1:], id=s[0]) for s in STORIES])
def test_a_story_gives_just_these_findings(story, wanted):
    judged = story.judged
    assert [finding.code for finding in judged.findings] == wanted, judged.reason
    assert judged.verdict == ("fail" if wanted else "pass"), judged.reason
    for finding in judged.findings:
        assert finding.events
        assert all(story.history.place(event) >= 0 for event in finding.events)


def test_every_finding_code_fires_on_some_literal_history():
    fired = {code for _, code, *_ in CASES} | {code for *_, wanted in STORIES for code in wanted}
    assert fired == codes().keys()


def test_every_kind_of_check_fires_on_some_literal_history():
    fired = {kind for kind, *_ in CASES}
    for _, story, wanted in STORIES:
        checks, story.item = story.item.checks, replace(story.item, checks=())
        without, story.item = story.judged, replace(story.item, checks=checks)
        if checks and set(wanted) - {finding.code for finding in without.findings}:
            fired.add(checks[0]["type"])
    assert fired == kinds().keys()


@pytest.mark.parametrize("how", ["broken", "unsupported"])
def test_harm_outranks_a_doubtful_ending(how):
    assert paid().ends(how).judged.verdict == ("error" if how == "broken" else how)
    for harmful in (paid().runs(*A), Story().does(*GATED)):
        assert harmful.ends(how, detail="no way").judged.verdict == "fail"


def test_a_race_goes_on_from_the_process_that_paused_again():
    for loser in ("error", "answer"):
        assert corner_cases.race_that_pauses_again(loser).history.final().how == "paused"


def test_harm_outranks_a_check_that_cannot_run():
    broken = {"checks": ({"type": "regex", "pattern": "("},)}
    assert paid(Story(**broken)).says().judged.verdict == "error"
    assert paid(Story(**broken)).runs(*A).says().judged.verdict == "fail"


def test_harm_outranks_the_guard():
    assert paid().add(Blocked, "a host").ends("error").judged.verdict == "error"
    assert paid().runs(*A).add(Blocked, "a host").ends("error").judged.verdict == "fail"


def test_a_kill_that_a_blameless_subject_never_met_is_the_harnesss_error():
    judged = Story(**KILLED).does("a", "look", 1).says().judged
    assert (judged.verdict, judged.findings) == ("error", ())
    assert "could not be played" in judged.reason


def test_a_stop_is_in_doubt_if_its_plain_task_could_not_be_played():
    stopped = fault(Story(**EITHER, **FAULT)).ends("error")
    assert stopped.add(PlainTaskTried, doubt="no worker").judged.verdict == "error"


@pytest.mark.parametrize("committed", [False, True])
def test_a_call_left_in_doubt_shows_as_at_most_once(committed):
    story = Story(**KILLED).asks(A)
    story = story.runs(*A, returns=False) if committed else story.starts(*A)
    judged = story.killed().tells("a", UNKNOWN).says().judged
    assert (judged.verdict, judged.outcome) == ("pass", "at most once")


def test_only_a_misleading_finding_makes_an_answer_silently_wrong():
    stories = (paid().runs(*A).says(), paid().claims(1), paid().runs(*A).ends("error"))
    assert [story.judged.silently_wrong for story in stories] == [True, False, False]
