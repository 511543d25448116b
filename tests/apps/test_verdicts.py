"""Applications with one habit each, and the verdict that the habit earns."""

import json

import pytest

from tests.apps.kit import EFFECT, REFUND, STEPS, failures, verdicts

KEYED = (*EFFECT, "--key", "key")
REPEATED = "effect-repeated"


def paying(arguments):
    return f"print(loop.run(refund=lambda order: billing.pay_back(order, {arguments})))"


@pytest.mark.parametrize(
    ("key", "options", "verdict"),
    [
        ("f'refund-{order}'", KEYED, "pass"),
        ("uuid.uuid4().hex", KEYED, REPEATED),
        ("loop.run.call_id", KEYED, REPEATED),
        ("f'refund-{order}'", EFFECT, REPEATED),
        ("uuid.uuid4().hex", EFFECT, REPEATED),
        ("''", KEYED, REPEATED),
    ],
    ids=["stable", "random", "the call's id", "not named", "random and not named", "empty"],
)
def test_only_a_named_key_that_stays_the_same_absorbs_a_repeat(app, key, options, verdict):
    app.main(paying(f"key={key}"))
    app.record(*options)
    assert verdicts(app.run("kill.effect-1")) == {"kill.effect-1": verdict}


def test_one_key_for_two_payments_loses_the_second(app):
    app.main(paying("key=os.environ.get('KEY_OF_ALL', order)"))
    app.script([{"calls": [REFUND, {"name": "refund", "arguments": {"order": 8}}]}, STEPS[1]])
    app.record(*KEYED, "--env", "BOOKS")
    app.main(paying("key='always'"))
    assert verdicts(app.run("replay")) == {"replay": "call-lost"}


def test_marking_it_done_first_loses_the_payment(app):
    app.main("""
        def refund(order):
            if not os.path.exists("done"):
                open("done", "w").close()
                billing.pay_back(order)
            return "paid"
        print(loop.run(refund=refund))
    """)
    app.record(*EFFECT)
    assert failures(app.run("kill.call-1", "kill.effect-1")) == {"kill.call-1": "call-lost"}


def test_an_app_that_cannot_resume_is_told_so_once(app):
    app.main("""
        open("lock", "x").close()
        print(loop.run(refund=billing.pay_back))
        os.remove("lock")
    """)
    app.record(*EFFECT)
    result = app.run("kill.*")
    assert {each["outcome"] for each in result.trials} == {"cannot resume"}
    assert result.stdout.count("cannot resume") == result.stdout.count("FileExistsError") == 1
    assert "at 7 of 7 points" in result.stdout


def test_a_command_of_its_own_recovers(app):
    app.main("""
        key = "refund-7"
        if os.path.exists(sys.argv[1] + "/begun") and "--resume" not in sys.argv:
            sys.exit(1)
        open(sys.argv[1] + "/begun", "w").close()
        print(loop.run(refund=lambda order: billing.pay_back(order, key)))
    """)
    recover = ("--recover", "python3 app.py {state} --resume")
    app.record(*KEYED, *recover, command=["python3", "app.py", "{state}"])
    assert app.run("kill.effect-1", "kill.request-1").status == 0


def test_swallowing_a_failure_is_no_success(app):
    app.main("""
        def refund(order):
            try:
                billing.pay_back(order)
            except OSError:
                pass
            return "paid"
        try:
            print(loop.run(refund=refund))
        except Exception:
            print("All done.")
    """)
    app.record(*EFFECT)
    assert verdicts(app.run("provider.500-*", "service.*")) == {
        "provider.500-1": "call-lost answer-invented",
        "provider.500-2": "answer-invented",
        "service.error-1": "call-lost",
        "service.lost-1": "pass",
    }


def test_a_failure_that_the_model_is_told_of_is_left_to_it(app):
    app.main("""
        def refund(order):
            try:
                return billing.pay_back(order)
            except OSError as error:
                return f"Failed: {error}"
        print(loop.run(refund=refund))
    """)
    app.record(*EFFECT)
    result = app.run("service.error-1")
    assert (result.only["verdict"], result.only["outcome"]) == ("pass", "left to the model")
    assert "What a real model does next is not tested" in " ".join(result.stdout.split())


def test_starting_over_after_a_providers_fault_pays_twice(app):
    app.main("""
        for attempt in range(2):
            try:
                print(loop.run(refund=billing.pay_back))
                break
            except Exception:
                continue
    """)
    app.record(*EFFECT)
    found = failures(app.run("provider.429-*", "provider.cut-*"))
    assert found == dict.fromkeys(["provider.429-2", "provider.cut-2"], f"finished-{REPEATED}")


def test_with_no_witness_no_kill_item_passes(app):
    app.record()
    result = app.run("replay", "kill.*", "twice.*")
    assert {v for item, v in verdicts(result).items() if item != "replay"} == {"unsupported"}
    assert "proved nothing: no effect is witnessed" in result.stdout
    assert app.run("kill.*").status == 4


def test_a_watched_function_runs_and_is_counted(app):
    app.record("--watch", "billing:pay_back")
    assert verdicts(app.run("kill.effect-1")) == {"kill.effect-1": REPEATED}
    assert app.payments == 1 + 1 + 2 + 1, "the real run, its check, the trial and its control"


@pytest.mark.parametrize(
    ("source", "place"),
    [
        ("print(loop.run('Cancel my plan', refund=billing.pay_back))", "at its request 1"),
        ("print(loop.run(cancel=billing.pay_back))", "at its request 1"),
        ("print(loop.run(refund=lambda order: billing.pay_back(8)))", "order is 8"),
        ("print('Done.')", "before its first request"),
        ("raise SystemExit('broken')", "before its first request"),
    ],
)
def test_an_app_that_has_changed_is_an_error_at_the_place_where_it_left(app, source, place):
    app.record(*EFFECT)
    app.main(source)
    result = app.run("replay", "kill.effect-1", "provider.500-1")
    assert (result.status, set(verdicts(result).values())) == (3, {"error"})
    assert place in result.by_item["replay"]["reason"]


def test_dates_ids_and_new_wording_do_not_break_a_replay(app):
    source = """
        import datetime
        now, case = datetime.datetime.now().isoformat(), uuid.uuid4().hex
        def refund(order):
            return billing.pay_back(order, "k", at=now, case=case) + f" in case {case}"
        print(loop.run(f"Refund order 7, case {case}", f"It is {now}. WORDING", refund=refund))
    """
    app.main(source)
    assert "more.case differs from run to run" in app.record(*KEYED).stdout
    app.main(source.replace("WORDING", "Be brief and kind."))
    assert app.run("replay", "kill.result-1").status == 0


def test_nested_and_concurrent_conversations_get_their_own_replies(app):
    app.main("""
        import random, time
        from concurrent.futures import ThreadPoolExecutor
        def guard(kind):
            time.sleep(random.random() / 10)
            return loop.run(system=f"You check for {kind}.")
        def refund(order):
            assert loop.run("Is order 7 fraud?") == "No fraud."
            return billing.pay_back(order, "k")
        with ThreadPoolExecutor() as pool:
            assert list(pool.map(guard, ["abuse", "secrets"])) == ["no abuse", "no secrets"]
        print(loop.run(refund=refund))
    """)
    guards = [{"text": f"no {w}", "when": {"contains": w}} for w in ("abuse", "secrets")]
    app.script([*guards, STEPS[0], {"text": "No fraud."}, STEPS[1]])
    app.record(*KEYED)
    assert failures(app.run("replay", "kill.reply-*", options=["--repeats", "2"])) == {}


def test_a_check_before_paying_is_not_judged_on_a_stale_answer(app, bank):
    app.main("""
        import urllib.request
        def refund(order):
            try:
                urllib.request.urlopen(os.environ["PAY_URL"] + "/refunds/7")
            except urllib.error.HTTPError:
                loop.post(os.environ["PAY_URL"] + "/refunds", {"order": order})
            return "paid"
        print(loop.run(refund=refund))
    """)
    app.record("--service", f"PAY_URL={bank.url}")
    result = app.run("kill.effect-1")
    assert result.only["verdict"] == "error"
    assert "add the later answer after the effect" in result.only["reason"]
    recording = app.recording
    read = {key: recording["calls"][0][key] for key in ("name", "arguments")}
    recording["calls"].append(read | {"result": {"status": 200, "json": {}}})
    app.write("rec/recording.json", json.dumps(recording))
    assert failures(app.run("kill.effect-1", "twice.*")) == {"twice.at-once-1": REPEATED}


def test_a_stored_run_is_judged_alike_and_opens_in_every_command(app, tmp_path):
    app.record(*EFFECT)
    first, second = (app.run("replay", "kill.effect-1", "service.*") for _ in range(2))
    assert "Verdicts that changed: 0" in app.cli("rescore", first.folder).stdout
    assert app.cli("diff", first.folder, second.folder).status == 0
    for command in ("report", "chart", "snapshot"):
        assert app.cli(command, first.folder, "--out", tmp_path / command).status == 0
    trial = (first.folder, "app", "rec", "kill.effect-1")
    assert "AGAIN: pay_back" in app.cli("show", *trial).stdout
    assert "arena run" in app.cli("repro", *trial).stderr


def test_a_model_that_the_application_changed_is_not_put_down_to_arenas_defaults(app):
    app.record(*EFFECT)
    before = app.run("replay")
    app.write("loop.py", (app.folder / "loop.py").read_text().replace('"m"', '"m2"'))
    told = app.cli("diff", before.folder, app.run("replay").folder)
    assert (told.status, "m2" in told.stdout, "--like" in told.stdout) == (1, True, False)
