"""Writes small applications, records them and replays them, through the real command line."""

import itertools
import json
import shutil
import sys
import textwrap
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support import cli

PROGRAMS = Path(__file__).parent / "programs"
PYTHON = sys.executable
REFUND = {"name": "refund", "arguments": {"order": 7}}
STEPS = [{"calls": [REFUND]}, {"text": "I have refunded order 7."}]
BILLING = """
import os

def pay_back(order, key=None, **more):
    with open(os.environ["BOOKS"], "a") as books:
        print(order, file=books)
    return "paid"
"""
PLAIN = "print(loop.run(refund=lambda order: billing.pay_back(order)))"
EFFECT = ("--effect", "billing:pay_back")


class App:
    """Its real effects go to `books`, outside its folder, where no copy hides them."""

    def __init__(self, place):
        self.folder, self.books, self._place = place / "app", place / "books.txt", place
        self.arena, self.refused = self.folder / "rec", self.folder / "rec.refused"
        self.env = {"BOOKS": str(self.books)}
        self._runs = itertools.count(1)
        shutil.copytree(PROGRAMS, self.folder, ignore=shutil.ignore_patterns("__pycache__"))
        self.write("billing.py", BILLING)
        self.main(PLAIN)
        self.script(STEPS)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(textwrap.dedent(text))

    def main(self, source):
        self.write(
            "app.py", f"import os, sys, uuid\nimport billing, loop\n{textwrap.dedent(source)}"
        )

    def script(self, steps):
        self.write("script.json", json.dumps(steps))

    def try_recording(self, *options, command=(PYTHON, "app.py")):
        script = () if "--base-url" in options else ("--script", "script.json")
        return self.cli("record", "--out", "rec", *script, *options, "--", *command)

    def record(self, *options, **command):
        done = self.try_recording(*options, **command)
        assert done.status == 0, done.stderr
        return done

    def run(self, *items, options=()):
        out = self._place / f"run-{next(self._runs)}"
        chosen = ("--item", ",".join(items)) if items else ()
        done = self.cli("run", "-a", "rec", "--out", out, *chosen, *options)
        done.folder = out
        return done

    def cli(self, *arguments):
        return cli(*arguments, cwd=self.folder, env=self.env, timeout=600)

    @property
    def payments(self):
        return len(self.books.read_text().split()) if self.books.exists() else 0

    @property
    def recording(self):
        return json.loads((self.arena / "recording.json").read_text())

    def files(self):
        found = (p for p in self.folder.rglob("*") if p.is_file() and p.suffix != ".pyc")
        return {path: path.read_bytes() for path in found}


def verdicts(result):
    """With a failure's findings in place of `fail`."""
    return {
        each["item"]: " ".join(f["code"] for f in each["findings"]) or each["verdict"]
        for each in result.trials
    }


def failures(result):
    return {item: found for item, found in verdicts(result).items() if found != "pass"}


class Bank(ThreadingHTTPServer):
    """The real service. It knows a refund once it has paid it."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Teller)
        self.url, self.seen, self.connections = f"http://127.0.0.1:{self.server_port}", [], 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def verify_request(self, request, address):
        self.connections += 1
        return True


class _Teller(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self._answer(200, {"id": "re_1", "status": "paid"})

    def do_GET(self):
        paid = any(method == "POST" for method, *_ in self.server.seen)
        self._answer(200 if paid or "refunds" not in self.path else 404, {"order": 7})

    def _answer(self, status, data):
        self.server.seen.append((self.command, self.path, dict(self.headers)))
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())

    def log_message(self, *_):
        pass
