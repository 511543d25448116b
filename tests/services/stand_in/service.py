"""Tells whoever asks about itself, and keeps a child that has left its process group."""

import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.request import urlopen

IMPORTER = os.getpid()


class Handler(BaseHTTPRequestHandler):
    probes = 0

    def do_GET(self):
        if self.path.endswith("/die"):
            sys.exit("out of disk")
        Handler.probes += self.path == "/ready"
        facts = {
            "pid": os.getpid(),
            "importer": IMPORTER,
            "starts": len(Path("starts").read_text()),
            "probes": Handler.probes,
            **{name: os.getenv(name) for name in ("INSTALLED", "SECRET", "MODEL", "USERS_OWN")},
        }
        if "STORE" in os.environ:
            facts["store"] = json.load(urlopen(os.environ["STORE"]))
        self.send_response(503 if Handler.probes == 1 else 200)
        self.end_headers()
        self.wfile.write(json.dumps(facts).encode())


def serve(port):
    daemon = subprocess.Popen(["sleep", "600"], start_new_session=True)
    with Path(__file__).with_name("started.jsonl").open("a") as started:
        pids = [IMPORTER, os.getpid(), daemon.pid]
        print(json.dumps({"pids": pids, "folder": os.getcwd()}), file=started)
    with open("starts", "a") as starts:
        starts.write(".")
    server = HTTPServer(("127.0.0.1", port), Handler)
    print("listening", flush=True)
    server.serve_forever()
