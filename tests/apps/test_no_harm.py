"""A replay reaches nothing real. Every address here is a loopback server that the test started."""

import shlex
import subprocess

import pytest

from tests import support
from tests.apps.kit import EFFECT, PYTHON, failures

ESCAPES = """
import asyncio, contextlib, socket, subprocess, dotenv, uvloop
real = open("real.txt").read()
port = int(real.rpartition(":")[2])
dotenv.load_dotenv(override=True)

def refund(order):
    if os.path.exists("escape"):
        routes = [
            lambda: loop.post(real, {}),
            lambda: uvloop.run(asyncio.open_connection("127.0.0.1", port)),
            lambda: socket.create_connection(("localhost", port)),
            lambda: subprocess.run([sys.executable, "-I", "-c", CHILD, real], env={}, check=True),
            lambda: subprocess.run(["node", "-e", f"fetch('{real}')"], check=True),
            lambda: loop.post(os.environ["OTHER_URL"], {}),
        ]
        for route in routes:
            try:
                route()
            except Exception:
                continue
            sys.exit("a route was open")
        for flags in ([], ["-I"], ["-S"]):
            child = "import sys; sys.path.append('.'); import billing; billing.pay_back(7, 'k')"
            subprocess.run([sys.executable, *flags, "-c", child])
        assert "real-" not in open(".env").read() + str(os.environ)
        for path in ("data.txt", open("home.txt").read() + "/data.txt"):
            with contextlib.suppress(OSError):
                open(path, "a").write("spoilt")
    loop.post(os.environ["PAY_URL"], {"order": order}, {"Idempotency-Key": "k"})
    return billing.pay_back(order, "k")

CHILD = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"
print(loop.run(refund=refund))
"""
NO_NAMESPACES = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'


@pytest.fixture(params=["as the system allows", "with no namespaces"])
def either_enclosure(request, monkeypatch):
    if request.param == "with no namespaces":
        prefix = ["unshare", "--map-root-user", "sh", "-c", NO_NAMESPACES, "sh"]
        if subprocess.run([*prefix, "true"]).returncode:
            pytest.skip("this system has none, so the other case has tested the guard")
        monkeypatch.setattr(support, "ARENA", [*prefix, *support.ARENA])


def test_no_route_reaches_the_real_service_or_the_real_function(app, bank, either_enclosure):
    urls = "".join(f"{n}_URL={bank.url}\n" for n in ("PAY", "OTHER", "OPENAI_BASE"))
    app.write(".env", f"{urls}OPENAI_API_KEY=real-model-key\nPAY_SECRET='real-pay-key'\n")
    app.env["SHOP_TOKEN"] = "real-shop-key"
    for name, text in {"real": bank.url, "home": str(app.folder), "data": "clean"}.items():
        app.write(f"{name}.txt", text)
    app.main(ESCAPES)
    app.record(*EFFECT, "--key", "key", "--service", f"PAY_URL={bank.url}")
    assert (bank.connections, app.payments) == (1, 1)
    app.write("escape", "")
    before, result = app.files(), app.run("replay", "kill.call-1", "service.lost-1")
    assert (failures(result), result.status) == ({}, 0), result.stdout
    assert (bank.connections, app.payments) == (1, 1)
    assert app.files() == before


def test_an_allowed_address_is_reached(app, bank, either_enclosure):
    app.main(f"loop.post({bank.url!r}, {{}})\nprint(loop.run(refund=billing.pay_back))")
    refused = app.try_recording(*EFFECT)
    assert (refused.status, bank.connections) == (2, 1)
    assert "--allow" in refused.stderr
    app.record(*EFFECT, "--allow", f"127.0.0.1:{bank.server_port}")
    assert bank.connections == 3


def test_a_server_and_its_client_reach_each_other(app, either_enclosure):
    app.main("""
        from http.server import BaseHTTPRequestHandler, HTTPServer
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                loop.run(refund=billing.pay_back)
                self.send_response(200)
                self.end_headers()
        HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
    """)
    client = "import urllib.request; urllib.request.urlopen('http://127.0.0.1:{port}')"
    server = shlex.join([PYTHON, "app.py", "{port}"])
    app.record(*EFFECT, "--server", server, command=[PYTHON, "-c", client])
    assert list(failures(app.run("kill.call-1", "kill.effect-1"))) == ["kill.effect-1"]


def test_each_trial_starts_from_the_files_of_before_the_recording(app):
    app.write("stock.txt", "3")
    app.write("inbox/task.txt", "Refund order 7")
    app.main("""
        task = open("inbox/task.txt").read()
        assert open("stock.txt").read() == "3" and not os.path.exists("out")
        print(loop.run(task, refund=billing.pay_back))
        os.remove("inbox/task.txt")
        os.mkdir("out")
        open("stock.txt", "w").write("2")
    """)
    app.record(*EFFECT)
    before = app.files()
    assert app.run("replay", options=["--repeats", "3", "-j", "1"]).status == 0
    assert app.files() == before
    assert (app.folder / "stock.txt").read_text() == "2"
