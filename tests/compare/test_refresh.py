import itertools
import json
import random

from arena import records
from arena.compare.revision import revise
from arena.run.expectations import matches
from arena.subjects.manifest import Expectation
from tests.support import cli

KNOWN = {"arena": "accents", "item": "accent", "reason": "It drops accents."}
ELSEWHERE = {"arena": "other", "item": "x", "reason": "Not run here."}


def expect(toy, *entries):
    (toy / "expected.json").write_text(json.dumps({"format": 1, "expectations": entries}))


def expected(toy):
    return json.loads((toy / "expected.json").read_text())["expectations"]


def refresh(toy, *options, version=""):
    return cli("refresh", f"{toy}{version}", *options, cwd=toy.parent)


def test_it_moves_to_the_latest_and_drops_what_was_mended(run, toy, accents):
    expect(toy, KNOWN, ELSEWHERE)
    result = refresh(toy, "-a", accents)
    assert result.status == 0
    assert (toy / "requirements.txt").read_text() == "cog==3\ncompanion==1\ntoy==1.10\nturbo==1\n"
    assert expected(toy) == [ELSEWHERE]
    for text in ("fail -> pass, in 2 trials", "cog 1 -> 3", '-      "reason": "It drops accents."'):
        assert text in result.stdout
    assert run("-f", toy, "-a", accents, "--strict").status == 0


def test_it_makes_a_first_lock(toy):
    (toy / "requirements.txt").unlink()
    assert refresh(toy, "--lock-only").status == 0
    assert "toy==1.10\n" in (toy / "requirements.txt").read_text()
    assert sorted(each.name for each in toy.parent.iterdir()) == ["toy"]


def test_a_features_lock_follows_the_main_one(run, toy, accents):
    feature = 'how = "x"\nentry = "extra.py"\nrequires = ["turbo"]\nrequirements = "more.txt"\n'
    manifest = toy / "framework.toml"
    text = manifest.read_text().replace("toy[fast]", "toy")
    manifest.write_text(f"{text}\n[features.usage_report]\n{feature}")
    (toy / "extra.py").write_text((toy / "adapter.py").read_text())
    (toy / "more.txt").touch()
    assert refresh(toy, "--lock-only").status == 0
    main = (toy / "requirements.txt").read_text()
    assert (toy / "more.txt").read_text() == main + "turbo==1\n"

    def locks():
        folder = run("-f", f"{toy}@1.5", "-a", accents).folder
        return json.loads((folder / "run.json").read_text())["frameworks"][0]["feature_locks"]

    assert locks() == {}
    dataset = accents / "dataset.jsonl"
    items = (json.loads(line) for line in dataset.read_text().splitlines())
    dataset.write_text("\n".join(json.dumps(each | {"needs": ["usage_report"]}) for each in items))
    assert "toy==1.5" in locks()["more.txt"]


def test_it_keeps_to_a_bound_in_the_manifest(toy):
    manifest = toy / "framework.toml"
    manifest.write_text(manifest.read_text().replace("toy[fast]", "toy[fast] <1.6"))
    assert refresh(toy, "--lock-only").status == 0
    assert "toy==1.5\n" in (toy / "requirements.txt").read_text()


def test_a_run_that_could_not_be_locked_gives_no_lock(run, toy, accents):
    folder = run("-f", f"{toy}@1.3", "-a", accents).folder
    assert refresh(toy, "--from", folder, "--lock-only").status == 2
    assert "toy==1.0" in (toy / "requirements.txt").read_text()


def test_it_takes_a_run_and_marks_new_entries(run, toy, accents, index):
    folder = run("-f", f"{toy}@1.2,{toy}@1.5", "-a", accents, "--profile", "all").folder
    index.asked.clear()
    assert "choose with toy@VERSION" in refresh(toy, "--from", folder).stderr
    assert refresh(toy, "--from", folder, version="@1.2").status == 0
    assert index.asked == []
    assert (toy / "requirements.txt").read_text() == "cog==1\ntoy==1.2\n"
    (entry,) = expected(toy)
    assert entry.pop("reason").startswith("Unconfirmed: ")
    assert entry == {"arena": "accents", "item": "accent", "finding": "answer-wrong"}


def test_an_entry_gains_its_finding_and_is_then_left_byte_for_byte(toy, accents):
    expect(toy, KNOWN)
    assert refresh(toy, "-a", accents, "--keep-lock").status == 0
    assert expected(toy) == [KNOWN | {"finding": "answer-wrong"}]
    expect(toy, *expected(toy))
    before = (toy / "expected.json").read_bytes()
    assert refresh(toy, "-a", accents, "--keep-lock").status == 0
    assert (toy / "expected.json").read_bytes() == before


def test_nothing_is_written_for_a_version_that_cannot_be_driven(toy, accents):
    expect(toy, KNOWN)
    result = refresh(toy, "-a", accents, version="@0.9")
    assert (result.status, "Nothing was written" in result.stdout) == (3, True)
    assert "toy==1.0" in (toy / "requirements.txt").read_text()
    assert expected(toy) == [KNOWN]


def line(item, verdict, profile="stock", wire="chat", repeat=1):
    who = {"framework": "f", "version": "1", "arena": "a", "stream": False, "reason": "why"}
    return who | {
        "item": item,
        "verdict": verdict,
        "profile": profile,
        "wire": wire,
        "repeat": repeat,
    }


def entry(item, **more):
    return {"arena": "a", "item": item, "reason": "Known.", **more}


def test_a_failure_of_a_new_kind_does_not_inherit_the_known_cause():
    worse = line("k", "fail") | {"findings": [{"code": "effect-repeated", "harm": "effect"}]}
    known = entry("k", finding="answer-wrong", profile="stock")
    (revised,) = revise([known], [worse], {"a": {"k"}}).entries
    assert (revised["finding"], revised["reason"]) == ("effect-repeated", "Unconfirmed: why")


def test_an_entry_shrinks_to_what_still_fails_and_keeps_its_reason():
    lines = [
        line(i, "pass" if i == "k1" else "fail", p)
        for i in ("k1", "k2")
        for p in ("stock", "tuned")
    ]
    revised = revise([entry(["k*", "gone"])], lines, {"a": {"k1", "k2"}})
    assert revised.entries == [entry("k2")]


def test_what_the_run_cannot_speak_for_is_kept():
    passed = [line("k1", "pass")]
    assert revise([entry("k1")], passed, {}).entries == [entry("k1", profile="tuned")]
    for untouched in (entry("k1", varies=True), entry("k1", wire="messages"), entry("k2")):
        assert revise([untouched], passed, {}).entries == [untouched]
    assert revise([entry("k1")], [line("k1", "error")], {"a": {"k1"}}).entries == [entry("k1")]
    partial = revise([entry("k*")], passed, {})
    assert (partial.entries, len(partial.notes)) == ([entry("k*")], 1)


def test_revised_entries_foretell_every_trial_and_are_then_stable():
    chance, items = random.Random(2), ("k1", "k2", "m")
    for _ in range(300):
        profiles = chance.choice((["stock"], ["stock", "tuned"]))
        ways = itertools.product(items, profiles, ("chat", "messages"), range(chance.randint(1, 2)))
        lines = [line(item, chance.choice(("pass", "fail")), *way) for item, *way in ways]
        entries = [
            entry(
                chance.choice((*items, "k*", "*")), profile=chance.choice(("*", "stock", "tuned"))
            )
            for _ in range(chance.randint(0, 3))
        ]
        revised = revise(entries, lines, {"a": set(items)}).entries
        known = [records.build(Expectation, each, "") for each in revised]
        for each in lines:
            first = next((one for one in known if matches(one, each)), None)
            assert (first and first.varies) or each["verdict"] == (
                first.verdict if first else "pass"
            )
        assert revise(revised, lines, {"a": set(items)}).entries == revised
