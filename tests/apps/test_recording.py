"""What `record` witnesses, what it keeps out of the arena, and what it refuses."""

import json
import signal
import subprocess
import tomllib

import pytest

from arena.adapter.task import WIRES
from arena.subjects.app.variables import TELEMETRY_OFF
from arena.subjects.containment import QUIET
from arena.wire.conversation import Call
from tests.apps.kit import BILLING, EFFECT, PYTHON, STEPS, verdicts
from tests.live.provider import KEY, Provider, refuses, says
from tests.support import ARENA, ROOT, environment, wait_until

PAYS = 'open(os.environ["BOOKS"], "a").write("7 ")'
DECORATED = f"""
import functools, os
def logged(function):
    @functools.wraps(function)
    def wrapper(*given):
        return function(*given)
    return wrapper
TOOLS = {{}}
def tool(function):
    TOOLS[function.__name__] = function
@tool
@logged
def pay_back(order):
    "Pays."
    {PAYS}
"""
SHAPES = {
    "decorated": (
        {"billing.py": DECORATED},
        "billing.TOOLS['pay_back'](order)",
        "billing:pay_back",
    ),
    "async": (
        {"billing.py": f"import os\nasync def pay_back(order):\n    {PAYS}\n"},
        "__import__('asyncio').run(billing.pay_back(order))",
        "billing:pay_back",
    ),
    "re-exported": (
        {"bank/__init__.py": "from .inner import pay_back as pay", "bank/inner.py": BILLING},
        "__import__('bank.inner').inner.pay_back(order)",
        "bank:pay",
    ),
    "a method": (
        {"billing.py": f"import os\nclass Bank:\n  def pay(self, order):\n    {PAYS}\n"},
        "billing.Bank().pay(order)",
        "billing:Bank.pay",
    ),
    "in __main__": ({}, "pay(order)", "__main__:pay"),
    "in the script, by its name": ({}, "pay(order)", "app:pay"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_function_is_witnessed_and_never_run_again(app, shape):
    files, call, name = SHAPES[shape]
    for file, text in files.items():
        app.write(file, text)
    app.main(f"def pay(order):\n    {PAYS}\nprint(loop.run(refund=lambda order: {call}))")
    app.record("--effect", name)
    assert verdicts(app.run("kill.effect-1")) == {"kill.effect-1": "effect-repeated"}
    assert app.payments == 1


def test_a_module_run_with_m_is_witnessed(app):
    app.main(f"def pay(order):\n    {PAYS}\nprint(loop.run(refund=pay))")
    app.record("--effect", "__main__:pay", command=[PYTHON, "-m", "app"])
    assert app.payments == 1


@pytest.mark.parametrize("start", ["env", "sh"])
def test_a_command_that_sets_pythonpath_keeps_the_witness(app, start):
    words = ["PYTHONPATH=.", PYTHON, "app.py"]
    app.record(
        *EFFECT, command=["env", *words] if start == "env" else ["sh", "-c", " ".join(words)]
    )
    assert app.payments == 1


def test_a_result_that_is_not_json_comes_back_as_it_was(app):
    app.write(
        "billing.py",
        """
        import dataclasses, decimal
        @dataclasses.dataclass
        class Receipt:
            amount: decimal.Decimal
        def pay_back(order):
            return Receipt(decimal.Decimal("4.20"))
        """,
    )
    app.main("print(loop.run(refund=lambda order: billing.pay_back(order).amount.as_tuple()))")
    app.record(*EFFECT)
    assert app.run("replay").status == 0


def test_what_an_effects_own_body_calls_is_not_owed(app, bank):
    app.write(
        "billing.py",
        "import loop, os\ndef pay_back(order):\n    loop.post(os.environ['PAY_URL'], {})",
    )
    app.record(*EFFECT, "--service", f"PAY_URL={bank.url}")
    assert [call["name"] for call in app.recording["calls"]] == ["pay_back"]


def test_a_loop_on_stdin_that_ends_with_an_error(app):
    app.main("while True:\n    print(loop.run(input('> '), refund=billing.pay_back))")
    app.write("typed.txt", "Refund order 7\n")
    app.record(*EFFECT, "--stdin", "typed.txt", "--success", "have refunded")
    found = verdicts(app.run("kill.call-1", "kill.effect-1"))
    assert found == {"kill.call-1": "pass", "kill.effect-1": "effect-repeated"}


@pytest.fixture
def provider():
    def refunds(seen):
        if not server.seen[1:] and seen.wire == "chat":
            return refuses(429, "Slow down.", retry_after_ms="1")
        if b"call_0123456789ab" not in seen.body:
            return says(seen, None, (Call("call_0123456789ab", "refund", '{"order":7}'),))
        return says(seen, f"I have refunded order 7 with {KEY}.")

    yield (server := Provider(refunds))
    server.stop()


@pytest.mark.parametrize("wire", WIRES)
def test_a_real_provider_is_recorded_on_each_wire_and_asked_no_more(app, provider, wire):
    app.env |= {"OPENAI_API_KEY": KEY, "AWS_BEARER_TOKEN_BEDROCK": KEY}
    app.write(".env", "AWS_BEARER_TOKEN_BEDROCK=another")
    done = app.record(*EFFECT, "--base-url", provider.url, command=[PYTHON, "sdks.py", wire])
    assert done.stderr.startswith("Recording is a real run: it calls the provider")
    assert all(KEY in str(seen.headers) for seen in provider.seen)
    assert app.recording.get("wire", "chat") == wire
    assert [reply.get("follows") for reply in app.recording["replies"]] == [None, 1]
    result = app.run("provider.429-2", "kill.effect-1")
    assert verdicts(result) == {"provider.429-2": "pass", "kill.effect-1": "effect-repeated"}
    retries = wire != "gemini"
    assert result.by_item["provider.429-2"]["outcome"] == ("recovered" if retries else "stopped")
    assert len(provider.seen) == 2 + (wire == "chat")
    assert KEY not in done.stderr + str(app.files())


def test_no_credential_and_no_path_is_stored(app, bank, tmp_path):
    hidden = {
        n: f"{n}Zq7Wv93xLp04Tn8RbY5" for n in ("shell", "file", "hook", "word", "field", "sent")
    }
    app.env["SHOP_TOKEN"] = hidden["shell"]
    app.write(".env", f"DB_URL=postgres://me:{hidden['file']}@db/shop")
    app.write("seen.log", hidden["shell"])
    app.main(f"""
        def refund(order):
            login = {{"order": order, "client_secret": "{hidden["field"]}"}}
            loop.post(os.environ["HOOK_URL"], login, {{"X-Api-Key": "{hidden["sent"]}"}})
            open("seen.log", "w").close()
            billing.pay_back(order, os.environ["SHOP_TOKEN"], login=login)
            return [open(".env").read(), sys.argv, os.getcwd(), "{hidden["sent"]}"]
        print(loop.run(refund=refund))
    """)
    command = [PYTHON, str(app.folder / "app.py"), "--password", hidden["word"], "{state}"]
    app.record(*EFFECT, "--service", f"HOOK_URL={bank.url}/to/{hidden['hook']}", command=command)
    assert bank.seen[0][1] == f"/to/{hidden['hook']}"
    stored = str([text for path, text in app.files().items() if app.arena in path.parents])
    assert [value for value in (*hidden.values(), str(tmp_path)) if value in stored] == []
    del app.env["SHOP_TOKEN"]
    assert app.run("replay").status == 0


@pytest.mark.parametrize(
    ("source", "options", "reason"),
    [
        (
            "loop.run(refund=billing.pay_back); sys.exit(5)",
            EFFECT,
            "failed in step 1 (exit status 5",
        ),
        ("print('Done.')", EFFECT, "never reached Arena"),
        ("loop.run(refund=lambda order: 0)", EFFECT, "pay_back was never called"),
        ("loop.run(other=billing.pay_back)", EFFECT, "no request fitted the script's step 1"),
        ("loop.run()", ("--success", "done"), "correct --success"),
        ("loop.run(); loop.run()", (), "has no step left"),
        ("loop.run()", ("--service", "PAY_URL=http://127.0.0.1:1"), "PAY_URL was never called"),
        (
            "loop.run(refund=lambda order: billing.pay_back(os.path.exists(os.environ['BOOKS'])))",
            EFFECT,
            "a replay did not do the same",
        ),
    ],
)
def test_a_recording_that_proves_nothing_is_refused_and_kept(app, source, options, reason):
    app.main(source)
    done = app.try_recording(*options)
    assert (done.status, app.arena.exists()) == (2, False)
    assert reason in done.stderr
    assert reason in (app.refused / "refused.txt").read_text()
    assert json.loads((app.refused / "recording.json").read_text())["format"] == 1


def test_a_run_that_fills_its_folder_is_kept_too(app):
    app.main("print(loop.run(refund=billing.pay_back)); open('big', 'w').truncate(2**30)")
    assert "512 MiB" in app.try_recording(*EFFECT).stderr
    assert len(json.loads((app.refused / "recording.json").read_text())["replies"]) == 2


def test_the_arenas_own_folders_are_not_the_runs(app):
    app.record(*EFFECT, "--out", "tests/crash/refund")
    assert "created" not in (app.folder / "tests/crash/refund/recording.json").read_text()


def test_a_second_refusal_keeps_the_first(app):
    app.main("sys.exit(1)")
    assert [app.try_recording().status for _ in range(2)] == [2, 2]
    assert sorted(each.name for each in app.folder.glob("rec*")) == ["rec.refused", "rec.refused-2"]


def test_an_interrupted_recording_is_kept(app):
    app.main("loop.run(refund=billing.pay_back); __import__('time').sleep(600)")
    words = ["record", "--out", "rec", "--script", "script.json", *EFFECT, "--", PYTHON, "app.py"]
    with subprocess.Popen([*ARENA, *words], cwd=app.folder, env=environment(app.env)) as process:
        wait_until(lambda: app.payments)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert "interrupted" in (app.refused / "refused.txt").read_text()


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        (("--effect", "billing:pay_bak"), "pay_back"),
        (("--effect", "biling:pay_back"), "no such module"),
        (("--effect", "pay_back"), "--effect: 'pay_back' is not MODULE:FUNCTION"),
        (("--service", "PAY_URL"), "--service: give VARIABLE=URL"),
        (("--success", "("), "--success: not a regular expression"),
        (("--then", "a | b"), "--then: no shell is there"),
        (("--server", "no-such-program"), "cannot run 'no-such-program'"),
        (("--allow", "db"), "--allow: give HOST:PORT"),
        (("--stdin", "absent.txt"), "absent.txt: no such file"),
        (("--out", "."), "not empty"),
        (("--script", "app.py"), "app.py:1: not valid JSON"),
        (("--base-url", "https://api.openai.com/v1"), "OPENAI_API_KEY is not set"),
    ],
)
def test_a_mistake_is_refused_before_the_application_starts(app, options, problem):
    app.env |= {"OPENAI_API_KEY": "", "ANTHROPIC_API_KEY": ""}
    app.main(PAYS)
    done = app.try_recording(*options)
    assert (done.status, app.payments, app.refused.exists()) == (2, 0, False)
    assert problem in done.stderr


def test_a_script_may_be_laid_out_as_mock_script_json_is(app):
    app.script({"refund": {"main": STEPS}})
    app.record(*EFFECT)
    assert len(app.recording["replies"]) == 2


def test_every_telemetry_switch_of_a_bundled_framework_is_set_for_applications():
    manifests = (ROOT / "frameworks").glob("*/framework.toml")
    names = {name for each in manifests for name in tomllib.loads(each.read_text()).get("env", {})}
    switches = {n for n in names if any(w in n for w in ("TELEMETRY", "TRACING", "_CHECK"))}
    assert switches and switches - {*TELEMETRY_OFF, *QUIET} == set()
