"""Answers with what its service said of itself on each leg."""

import json
import time
from pathlib import Path
from urllib.request import Request, urlopen

from arena.adapter import Answer


def run(task):
    if task.input == "hang":
        Path(__file__).with_name("hanging").touch()
        while not Path(__file__).with_name("released").exists():
            time.sleep(0.02)
    legs = visit(task)
    messages = [{"role": "user", "content": task.input}]
    body = json.dumps({"model": task.model.name, "max_tokens": 99, "messages": messages})
    path = "/chat/completions" if task.model.wire == "chat" else "/v1/messages"
    headers = {"Content-Type": "application/json", "anthropic-version": "2023-06-01"}
    urlopen(Request(task.model.base_url + path, body.encode(), headers)).close()
    return Answer(json.dumps(legs))


def visit(task):
    with urlopen(f"{task.services['front']}/{task.input}") as reply:
        facts = json.load(reply) | {"url": task.services["front"], "model": task.model.base_url}
    notes = task.state_dir / "notes"
    legs = [*(json.loads(notes.read_text()) if notes.exists() else []), facts]
    notes.write_text(json.dumps(legs))
    return legs
