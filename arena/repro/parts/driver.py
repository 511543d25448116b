"""Starts, kills and resumes the processes that run the framework."""

import contextlib
import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable

from .record import Json, Seen
from .server import Replay, printable, say, wait_until

IMPORT_SECONDS = 300


class Driver:
    def __init__(self, replay: Replay, folder: str) -> None:
        self.replay, self.scenario, self.folder = replay, replay.scenario, folder
        self.workers: list[subprocess.Popen[bytes]] = []
        self.task = json.loads(json.dumps(self.scenario["task"]))
        self.task |= {"state_dir": f"{folder}/state", "harness_url": replay.url}
        os.mkdir(self.task["state_dir"])
        for number, tool in enumerate(self.task["tools"]):
            tool["url"] = f"{replay.url}/tools/{number}"

    def play(self) -> Json:
        """The start, then decisions, resumes after kills and further turns. Returns the ending."""
        turns, delivery = list(self.scenario.get("turns", ())), self.scenario.get("delivery")
        report = self.leg()
        self.task["resume"] = True
        for _ in range(50 + len(turns)):
            if "kill" in report:
                report = self.leg(message=report["kill"].get("message"))
            elif "paused" in report and delivery != "message":
                report = self.deliver(report["paused"], delivery)
            elif turns and ("answer" in report or "paused" in report):
                turn, delivery = turns.pop(0), None if delivery == "message" else delivery
                if turn.get("process") == "new" or "paused" in report:
                    self.stop()
                report = self.leg(message=turn["message"])
            else:
                break
        return report

    def deliver(self, pending: list[Json], delivery: str | None) -> Json:
        if delivery == "after_kill" or "durable_approval" in self.task["needs"]:
            self.stop(kill=delivery == "after_kill")
        self.task["model"] = self.scenario.get("model_after_pause", self.task["model"])
        decisions = [self.replay.decide(call) for call in pending]
        report = self.leg(2 if delivery == "race" else 1, decisions=decisions)
        if delivery == "twice" and "answer" in report:
            say("person", "sends the same decision again")
            self.stop()
            self.leg(decisions=decisions)
        return report

    def leg(self, processes: int = 1, **extra: object) -> Json:
        replay = self.replay
        while len(self.workers) < processes:
            self.start()
        for model in filter(None, (self.task["model"], self.task.get("fallback"))):
            model["base_url"] = replay.url + ("" if model["wire"] == "messages" else "/v1")
        if extra.get("message") is not None:
            replay.seen.turn += 1
            say("user", str(extra["message"]))
        replay.budget = self.scenario["model_calls"] * processes
        replay.racers = processes if processes > 1 else 0
        for worker in self.workers:
            replay.tasks[str(worker.pid)].put(self.task | extra)
            if replay.racers == 2:  # The second gets its turn while the first is held in its tool.
                wait_until(lambda: replay.racers < 2 or not replay.reports.empty(), 60)
        reports: list[Json] = []
        while len(reports) < processes:
            reports.append(report := self.next_report(self.scenario["seconds"]))
            if "kill" in report or "stuck" in report:
                at = report.get("stuck") or f"at {json.dumps(report['kill'])}"
                say("KILL", f"SIGKILL {at}")
                self.stop(kill=True)
                return report
            kind = next(key for key in ("answer", "paused", "error") if key in report)
            say("run", f"{kind}: {json.dumps(report[kind])}")
            replay.seen.usage += filter(None, [report.get("usage")])
        if processes > 1:
            self.stop()
        return max(reports, key=lambda report: ("answer" in report, bool(report.get("answer"))))

    def start(self) -> None:
        # Nothing is inherited, so that no real key or tracing setting can reach the framework.
        variables = {"HOME": self.folder, "TMPDIR": self.folder, **self.scenario["environment"]}
        variables |= {
            key: os.environ[key] for key in ("PATH", "LD_LIBRARY_PATH") if key in os.environ
        }
        variables |= {
            "OPENAI_BASE_URL": f"{self.replay.url}/v1",
            "ANTHROPIC_BASE_URL": self.replay.url,
        }
        command = [sys.executable, "-I", os.path.abspath(__file__), "--worker", self.replay.url]
        with open(f"{self.folder}/log", "ab") as log:
            output = None if "--verbose" in sys.argv else log
            worker = subprocess.Popen(
                command,
                env=variables,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.workers.append(worker)
        if "ready" not in self.next_report(IMPORT_SECONDS):
            with open(f"{self.folder}/log", errors="replace") as text:
                print(f"The framework code could not be loaded.\n{text.read()}", file=sys.stderr)
            sys.exit(2)
        say("run", "a new process starts")

    def next_report(self, seconds: float) -> Json:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with contextlib.suppress(queue.Empty):
                return self.replay.reports.get(timeout=0.1)
            if any(worker.poll() is not None for worker in self.workers):
                return {"stuck": "the process ended with no result"}
        return {"stuck": f"it had not finished after {seconds:g} s"}

    def stop(self, kill: bool = False) -> None:
        self.replay.deaths += 1
        while self.workers:
            worker = self.workers.pop()
            if not kill:
                self.replay.tasks[str(worker.pid)].put({})
                with contextlib.suppress(subprocess.TimeoutExpired):
                    worker.wait(5)
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(worker.pid, signal.SIGKILL)
            worker.wait()


def observe(scenario: Json) -> Seen:
    with Replay(scenario) as replay, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=replay.serve_forever, args=[0.05], daemon=True).start()
        driver = Driver(replay, folder)
        try:
            replay.seen.ending = driver.play()
        finally:
            driver.stop(kill=True)
            replay.shutdown()
        return replay.seen


def main(scenario: Json, expected: Callable[[Seen], dict[str, str | None]]) -> int:
    for _ in range(scenario.get("attempts", 1)):  # A race may need more than one.
        print("What happens:")
        seen = observe(scenario)
        faults = expected(seen)
        if any(faults.values()):
            break
    print(f"\n{seen.ending.get('trace', '')}", end="")
    for sentence, fault in faults.items():
        print(f"{'FAIL' if fault else 'ok  '}  expected: {sentence}")
        if fault:
            print(f"      observed: {printable(fault[:600])}")
    print("\nThe fault shows." if any(faults.values()) else "\nThe fault does not show.")
    return int(any(faults.values()))
