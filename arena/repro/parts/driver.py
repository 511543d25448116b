"""Puts the task to real processes: the start, then decisions, resumes and further turns."""

import contextlib
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from http.server import ThreadingHTTPServer
from multiprocessing.connection import Connection
from typing import Any

from arena.features.mcp.mcp_stdio import relay

from . import cancel, scenario, server
from .model import Data, decided, exchanges, starts, user_messages
from .server import calls, kill, kills_done, kills_due, processes, say, wait_until
from .worker import work

GIVEN_VARIABLES = dict(os.environ)


def start() -> Connection:
    """A new process, which loads this whole file."""
    ours, theirs = multiprocessing.Pipe()
    processes[ours] = multiprocessing.get_context("spawn").Process(target=work, args=[theirs])
    processes[ours].start()
    theirs.close()
    ours.poll(600)  # Loading does not count against the deadline.
    if "loaded" not in ending_of(ours):
        print("The framework code could not be loaded.")
        sys.exit(2)
    return ours


def ending_of(process: Connection) -> Data:
    ending: Data = {"stuck": "its process died, ran out of time or made too many requests"}
    with contextlib.suppress(EOFError, ConnectionError):
        ending = process.recv() if process.poll(scenario.MOST_SECONDS) else ending
    if scenario.KILLS and kills_done:
        ending = {"killed": kills_done.pop()}
    say("process", json.dumps({key: ending[key] for key in ending if key != "trace"}))
    if scenario.CANCEL:
        cancel.watch_the_cancelled_run()
    if (scenario.CALLS_OUTLIVE or scenario.DEPLOYS) and "loaded" not in ending:
        server.endings.append(ending)
    if scenario.CALLS_OUTLIVE and "loaded" not in ending:
        time.sleep(0.1)  # The calls that are still at work land.
    return ending


def let_exit() -> None:
    for process in processes:
        process.close()
    wait_until(lambda: not multiprocessing.active_children(), 5)
    kill()


def deployed(changes: Data) -> Data:
    if len(server.endings) == 1:
        let_exit()
        say("deploy", f"a new process, with changes to: {', '.join(scenario.DEPLOY) or 'nothing'}")
    return scenario.DEPLOY | changes


def call_framework(**changes: Any) -> Data:
    """With these changes to the task."""
    if scenario.DEPLOYS and server.endings:
        changes = deployed(changes)
    process = next(iter(processes), None) or start()
    if scenario.MESSAGES and changes.get("message") is not None:
        user_messages.append(changes["message"])
        say("user", changes["message"])
    if scenario.COUNTS_TOKENS:
        starts.append(len(exchanges))
    process.send(changes)
    return ending_of(process)


def race(**changes: Any) -> Data:
    if scenario.DEPLOYS:
        changes = deployed(changes)
    first, second = start(), start()
    server.racing.set()
    first.send(changes)
    wait_until(lambda: first.poll() or not server.racing.is_set(), scenario.MOST_SECONDS)
    server.racing.clear()
    second.send(changes)
    second.poll(15)  # It may rightly be waiting for the first.
    server.released.set()
    endings = [ending_of(first), ending_of(second)]
    let_exit()
    return max(endings, key=lambda ending: ("answer" in ending, bool(ending.get("answer"))))


def deliver(pending: list[Data]) -> Data:
    if scenario.DELIVERY == "after_kill":
        say("KILL", "SIGKILL while it is paused")
        kill()
    elif scenario.LEAVES_AT_A_PAUSE:
        let_exit()
    if scenario.DELIVERY == "message" and not user_messages:
        decided.extend(each | {"turn": 1} for each in pending)
        return call_framework(resume=True, message=scenario.TURNS.pop(0)["message"])
    changes = {"resume": True, "decisions": [server.decide(call) for call in pending]}
    if scenario.MODEL_AFTER_PAUSE:
        changes["model"] = scenario.MODEL_AFTER_PAUSE
    ending = race(**changes) if scenario.RACE_AT else call_framework(**changes)
    if scenario.DELIVERY == "twice" and "answer" in ending:
        say("person", "sends the same decision again")
        let_exit()
        call_framework(**changes)
    return ending


def play() -> Data:
    ending = call_framework()
    for _ in range(scenario.MOST_REQUESTS):  # Bounded, since a run may never come to an end.
        if scenario.KILLS and "killed" in ending:
            if scenario.RESTARTED:  # It stores nothing, so the job starts again from its input.
                message = ending["killed"].get("message")
                ending = call_framework(resume=message is not None, message=message)
            else:
                ending = call_framework(resume=True, message=ending["killed"].get("message"))
        elif scenario.CANCEL and cancel.cancelled.is_set() and "stuck" not in ending:
            cancel.cancelled.clear()
            ending = call_framework(resume=True, message=scenario.CANCEL["message"])
        elif scenario.GATED and "paused" in ending:
            ending = deliver(ending["paused"])
        elif (
            scenario.HAS_TURNS
            and scenario.TURNS
            and ("answer" in ending or (scenario.AFTER_ERROR and goes_on_after(ending)))
        ):
            turn = scenario.TURNS.pop(0)
            if scenario.LEAVES_AFTER_A_TURN and turn.get("process") == "new":
                let_exit()
            ending = call_framework(resume=True, message=turn["message"])
    return ending


def goes_on_after(ending: Data) -> bool:
    return "error" in ending and "after_error" in scenario.TURNS[0]


def ended_well(ending: Data) -> bool:
    """Without this, a run that breaks or skips its work would pass."""
    if scenario.KILLS and kills_due and ("answer" in ending or kills_due == scenario.KILLS):
        return False
    if scenario.CANCEL and cancel.cancels_due:
        return False
    if scenario.ASKS_THE_PERSON and "answer" in ending and not decided:
        return False
    if scenario.OWED and "answer" in ending and set(scenario.OWED) - {c["name"] for c in calls}:
        return False
    return bool(exchanges) and any(how in ending for how in exchanges[-1].reply.get("may_end", ()))


def works_with_no_fault() -> bool:
    """An error is no cure if the same task ends in one with no fault too."""
    say("control", "the same task, with no fault")
    kill()
    shutil.rmtree("state", ignore_errors=True)
    if scenario.KILLS:
        kills_due.clear()
    if scenario.MCP_DIES_IN:
        scenario.MCP_DIES_IN.clear()
    if scenario.DEPLOYS:
        server.endings.clear()
    scenario.REPLIES[:] = scenario.PLAIN_REPLIES
    if scenario.PLAIN_SCHEMA:
        return "answer" in call_framework(output_schema=scenario.PLAIN_SCHEMA)
    return "answer" in call_framework()


def exit_status() -> int:
    if scenario.KILLS or scenario.GATED or scenario.HAS_TURNS or scenario.CANCEL:
        ending = play()
    else:
        ending = call_framework()
    print(ending.pop("trace", ""))
    met, observed = scenario.check(ending)
    say("expected", scenario.EXPECTED)
    say("observed", json.dumps(observed, ensure_ascii=False))
    if scenario.ASKS_THE_MODEL and not exchanges:
        return 2
    if not met:
        return 1
    if scenario.PLAIN_REPLIES and "error" in ending and ended_well(ending):
        return 0 if works_with_no_fault() else 2
    return 0 if ended_well(ending) else 2


def main() -> int:
    if scenario.MCP == "stdio" and sys.argv[1:2] == ["--mcp"]:  # The framework has started it so.
        return relay(sys.argv[2])
    listener = ThreadingHTTPServer(("127.0.0.1", 0), server.Handler)
    threading.Thread(target=listener.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{listener.server_port}"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, contextlib.chdir(home):
        for name in os.environ.keys() - {"PATH", "LD_LIBRARY_PATH"}:
            del os.environ[name]  # No key or tracing setting of yours reaches the framework.
        os.environ.update(scenario.ENVIRONMENT, HOME=home, TMPDIR=home, REPLAY_URL=url)
        os.environ.update(OPENAI_BASE_URL=f"{url}/v1", ANTHROPIC_BASE_URL=url)
        try:
            status = exit_status()
        finally:
            kill()
    if scenario.ATTEMPTS and not status and sys.argv.count("--again") + 1 < scenario.ATTEMPTS:
        return subprocess.call([sys.executable, *sys.orig_argv[1:], "--again"], env=GIVEN_VARIABLES)
    print(("The fault does not show.", "The fault shows.", "Something else went wrong.")[status])
    return status
