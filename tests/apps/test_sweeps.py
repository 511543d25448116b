"""Whole sweeps of a server and of a Node program: flawed, and then mended."""

import shlex

from tests.apps.kit import PYTHON, failures

TWICE = {"effect-repeated", "finished-effect-repeated"}


def test_a_fastapi_server_with_an_approval_step(app):
    def client(path):
        post = f"import loop; print(loop.post('http://127.0.0.1:{{port}}{path}', {{}}))"
        return [PYTHON, "-c", post]

    app.record(
        *("--server", f"{PYTHON} -m uvicorn server:app --port {{port}}"),
        *("--then", shlex.join(client("/tasks/t1/approve"))),
        *("--effect", "server:pay_back", "--key", "key"),
        command=client("/tasks/t1"),
    )
    before, swept = app.files(), app.run()
    paid_twice = ["kill.effect-1", "kill.result-1", "kill.request-2", "kill.reply-2"]
    assert sorted(failures(swept)) == sorted([*paid_twice, "twice.at-once-2"]), swept.stdout
    assert set(failures(swept).values()) == TWICE
    assert len(swept.trials) == 22
    assert "commits pay_back twice when it is killed, at 4 of 7 points" in swept.stdout
    assert app.files() == before
    app.write("fixed", "")
    assert app.run(*failures(swept)).status == 0
    assert app.payments == 1


def test_a_node_program_with_an_http_service(app, bank):
    app.env["PAY_TOKEN"] = "real-token-4f9a"
    app.record("--service", f"PAY_URL={bank.url}/v1", command=["node", "refund.mjs"])
    ((method, path, headers),) = bank.seen
    assert (method, path) == ("POST", "/v1/refunds")
    assert headers["Authorization"] == "Bearer real-token-4f9a"
    swept = app.run()
    assert sorted(failures(swept)) == [
        *("kill.effect-1", "kill.reply-2", "kill.request-2", "kill.result-1"),
        *("service.lost-1", "twice.at-once-1", "twice.in-turn-1"),
    ]
    assert set(failures(swept).values()) == TWICE
    assert swept.stdout.count("Remedy: give the call an idempotency key") == 1
    mended = app.run(*failures(swept), options=["--app", "node refund.mjs --keyed"])
    assert {each["outcome"] for each in mended.trials} == {"repeat absorbed by the key"}
    assert (mended.status, bank.connections) == (0, 1)
