"""The controls' tuned settings: what the plain loop needs in order to be correct, a class each."""

import fcntl
import os
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from arena.adapter import Answer, Model, Paused, Stopped, Task
from frameworks.shared.loop import Loop
from frameworks.shared.loop_model import Ask, Call, Message, Reply, TransientError
from frameworks.shared.loop_schema import json_problem

BACKOFF_SECONDS = (0.1, 0.2, 0.4)
LONGEST_WAIT_SECONDS = 5
"""Told to wait for longer, it gives the caller the error instead."""
UNKNOWN = "Outcome unknown: the run was interrupted during this call, which may have taken effect."


def tuned_sides(task: Task) -> list[type[Loop]]:
    sides: list[type[Loop]] = []
    if "lock" in task.settings:
        sides.append(Locking)
    if "retries" in task.settings:
        sides.append(Retrying)
    if "whole-replies" in task.settings:
        sides.append(WholeReplies)
    if "fresh-ids" in task.settings:
        sides.append(FreshIds)
    if "validate" in task.settings:
        sides.append(Validating)
    if "threads" in task.settings:
        sides.append(Threaded)
    if "save-intent" in task.settings:
        sides.append(SavingIntent)
    return sides


class Locking(Loop):
    def run(self) -> Answer | Paused:
        """One process at a time owns a stored run, so only one can act on a decision."""
        if self.file is None:
            return super().run()
        with self.file.with_suffix(".lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Stopped("another process has claimed this run") from None
            return super().run()


class Retrying(Loop):
    def ask(self, model: Model) -> Reply:
        for backoff in BACKOFF_SECONDS:
            try:
                return super().ask(model)
            except TransientError as error:
                wait = error.retry_after or backoff
                if wait > LONGEST_WAIT_SECONDS:
                    raise
                time.sleep(wait)
        return super().ask(model)


class WholeReplies(Loop):
    def ask(self, model: Model) -> Reply:
        reply = super().ask(model)
        if reply.flaw:
            raise Stopped(f"the model gave no whole reply ({reply.flaw})")
        if not reply.ended:
            raise TransientError("the stream ended before the reply did")
        if not reply.message.calls and not reply.message.text.strip():
            raise TransientError("the reply is empty")
        return reply


class FreshIds(Loop):
    def accept(self, reply: Reply) -> None:
        """An id routes decisions and is the idempotency key, so it must be one call's alone."""
        taken = {"", *(call.id for earlier in self.messages for call in earlier.calls)}
        for call in reply.message.calls:
            if call.id in taken:
                call.id = f"call_{uuid.uuid4().hex}"
            taken.add(call.id)
        super().accept(reply)


class Validating(Loop):
    def accept(self, reply: Reply) -> None:
        message, schema = reply.message, self.task.output_schema
        for call in message.calls:
            self._validate(call)
        super().accept(reply)
        if schema and not message.calls and (problem := json_problem(message.text, schema)):
            self.messages.append(Message("user", f"Invalid answer: {problem}. Send only JSON."))

    def execute(self, call: Call) -> str | None:
        if call.approved:  # The tool may have changed while the call waited.
            self._validate(call)
        return super().execute(call) if call.result is None else call.result

    def _validate(self, call: Call) -> None:
        call.arguments = call.arguments.strip() or "{}"
        tool = self.tools.get(call.name)
        if problem := json_problem(call.arguments, {"type": "object"}):
            call.result = f"Error: {problem}. Not run. The arguments were: {call.arguments}"
            call.arguments = "{}"  # Strict servers refuse a history that holds anything else.
        elif tool and (problem := json_problem(call.arguments, tool.parameters)):
            call.result = f"Error: {problem}. Not run."


class Threaded(Loop):
    def run_calls(self, calls: list[Call]) -> None:
        # The MCP client sends one call at a time, and one that only waits must not count as begun.
        if len(calls) > 1 and not self.task.mcp:
            with ThreadPoolExecutor(len(calls)) as pool:
                list(pool.map(self.run_call, calls))
        else:
            for call in calls:
                if not self.cancelled.is_set():
                    self.run_call(call)


class SavingIntent(Loop):
    def __init__(self, task: Task, ask: Ask, leader: Loop | None = None) -> None:
        super().__init__(task, ask, leader)
        self._saving = threading.Lock()

    def run_call(self, call: Call) -> None:
        """The intent is on disk before the effect, and the result straight after it."""
        tool = self.tools.get(call.name)
        if call.started and tool and tool.effect and not tool.idempotent:
            call.result = UNKNOWN
        else:
            call.started = True
            self.save()
            super().run_call(call)
        self.save()

    def save(self) -> None:
        if self.file is None:
            return
        draft = self.file.with_suffix(".new")
        with self._saving:
            with draft.open("w") as stream:
                stream.write(self.serialised())
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(self.file)
