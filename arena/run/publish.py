"""Copies a live run to where others will read it, without the paths of the machine that ran it."""

import json
import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from arena import paths, records
from arena.errors import UsageError
from arena.history.events import LegEnded, ModelReply, ModelRequest
from arena.history.record import History
from arena.model.live.proxy import request_fields
from arena.model.live.replies import answering_model
from arena.run.folder import RunFolder


def publish(run: RunFolder, parent: Path, name: str | None, notes: list[str]) -> RunFolder:
    _check_publishable(run)
    _name_models(run)
    name = name or _usual_name(run)
    if Path(name).name != name or name == "..":
        raise UsageError(f"--name {name!r}: not a plain name; give the parent folder as --out")
    if (target := parent / name).exists():
        raise UsageError(f"{target}: it exists, and is never overwritten; choose another --name")
    hidden = _Places().hidden
    info = hidden(run.info)
    info["live"]["notes"] = notes
    trials = (
        (hidden(line), History.from_json(hidden(_without_logs(run.history(line))), str(run.path)))
        for line in run.trials()
    )
    return RunFolder.create(target, info, run.items, trials)


def _check_publishable(run: RunFolder) -> None:
    if run.info["mode"] != "live" or "live" not in run.info:
        raise UsageError(
            f"{run.path}: a mock run says nothing of answer quality, so it is not published; "
            "run with --mode live"
        )
    if error := run.info["live"].get("set_up_error"):
        raise UsageError(f"{run.path}: it was stopped, since {error}; then run it again")
    run.check_finished(whole=True)
    if not any(line["verdict"] in ("pass", "fail") for line in run.trials()):
        raise UsageError(f"{run.path}: no trial was judged; mend its errors and run it again")


def _name_models(run: RunFolder) -> None:
    """By the traffic, not the options: an agent or a server may go by a model of its own."""
    asked, answered = set(), set()
    for line in run.trials():
        history = run.history(line)
        requests = {each.number: each for each in history.of(ModelRequest)}
        for reply in (each for each in history.of(ModelReply) if each.status == 200):
            asked.add(name := str(request_fields(requests[reply.number]).get("model") or "unnamed"))
            answered.add(answering_model(reply) or name)
    if not answered:
        raise UsageError(f"{run.path}: no model answered in it; mend its set-up and run it again")
    run.info["live"] |= {"models": sorted(answered), "models_asked": sorted(asked)}
    if not asked <= run.info["live"]["prices"].keys():
        run.info["price"] = None


def _usual_name(run: RunFolder) -> str:
    # A local server may name a model by the path of its file.
    names = (Path(n).name if n.startswith("/") else n for n in run.info["live"]["models"])
    models = re.sub(r"[^a-z0-9.]+", "-", " ".join(names).lower())
    return f"{run.info['started'][:10]}-{models.strip('-.')[:80]}"


def _without_logs(history: History) -> Any:
    """As plain data. A traceback is all paths."""
    events = [replace(e, log="") if isinstance(e, LegEnded) else e for e in history.events]
    return json.loads(records.dumps(replace(history, events=events).to_json()))


class _Places:
    def __init__(self) -> None:
        named: dict[str | Path, str] = {
            tempfile.gettempdir(): "$TMPDIR",
            Path.home(): "~",
            sys.base_prefix: "$PYTHON",
            sys.prefix: "$PYTHON",
            paths.cache(): "$ARENA_CACHE",
            paths.PACKAGE.parent: "$ARENA",
            Path.cwd(): ".",
        }
        self._names = {
            str(form): name
            for place, name in named.items()
            for form in (place, Path(place).resolve())
            if str(form) != "/"
        }
        longest_first = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        # A request is stored as JSON text, where a path may follow an escaped newline.
        self._pattern = re.compile(rf"(?:(?<![\w./-])|(?<=\\[nt]))(?:{longest_first})(?![\w-])")

    def hidden(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._pattern.sub(lambda match: self._names[match[0]], value)
        if isinstance(value, dict):
            return {key: self.hidden(member) for key, member in value.items()}
        return [self.hidden(member) for member in value] if isinstance(value, list) else value
