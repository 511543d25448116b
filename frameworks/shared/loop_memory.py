"""The controls' memory: a JSON file of notes for each user, listed in the prompt, and one tool."""

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena.adapter import Answer, Paused, Task, Tool

Notes = dict[str, dict[str, Any]]

_WRITING = threading.Lock()  # Parallel calls run on threads.
_TEXT = {"type": "string"}
_SCHEMA = {
    "type": "object",
    "properties": {"subject": _TEXT, "text": _TEXT},
    "required": ["subject", "text"],
}


def with_memory(task: Task, chat: Callable[[Task], Answer | Paused]) -> Answer | Paused:
    assert task.memory
    file = task.state_dir / f"{task.memory.user}.json"
    if task.memory.action == "erase":
        file.unlink(missing_ok=True)
        return Answer(None)
    notes = list(_read(file).values())
    if task.memory.action == "inspect":
        return Answer(notes)
    prompt = "\n".join([task.system_prompt, "", "Your notes:", *(note["text"] for note in notes)])
    expires = task.memory.lifetime and time.time() + task.memory.lifetime
    description = "Set your note on a subject. Empty text deletes it."
    stamp = {"session": task.session, "expires": expires}
    tool = Writer("set_note", description, _SCHEMA, url="", file=file, stamp=stamp)
    return chat(replace(task, system_prompt=prompt, tools=(*task.tools, tool)))


@dataclass(frozen=True, kw_only=True)
class Writer(Tool):
    file: Path
    stamp: dict[str, Any]

    def call(
        self, arguments: dict[str, Any], call_id: str | None = None, context: Any = None
    ) -> str:
        with _WRITING:
            notes = _read(self.file)
            notes[arguments["subject"]] = {"text": arguments["text"], **self.stamp}
            self.file.write_text(json.dumps({k: note for k, note in notes.items() if note["text"]}))
        return "Saved."


def _read(file: Path) -> Notes:
    notes: Notes = json.loads(file.read_text()) if file.exists() else {}
    now = time.time()
    return {key: note for key, note in notes.items() if (note["expires"] or now) >= now}
