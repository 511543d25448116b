"""The controls under `tuned`: what the plain loop needs in order to be correct."""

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


class TunedLoop(Loop):
    def __init__(self, task: Task, ask: Ask, leader: Loop | None = None) -> None:
        super().__init__(task, ask, leader)
        self._saving = threading.Lock()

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

    def ask(self, model: Model) -> Reply:
        for backoff in BACKOFF_SECONDS:
            try:
                return self._whole_reply(model)
            except TransientError as error:
                wait = error.retry_after or backoff
                if wait > LONGEST_WAIT_SECONDS:
                    raise
                time.sleep(wait)
        return self._whole_reply(model)

    def _whole_reply(self, model: Model) -> Reply:
        reply = super().ask(model)
        if reply.flaw:
            raise Stopped(f"the model gave no whole reply ({reply.flaw})")
        if not reply.ended:
            raise TransientError("the stream ended before the reply did")
        if not reply.message.calls and not reply.message.text.strip():
            raise TransientError("the reply is empty")
        return reply

    def accept(self, reply: Reply) -> None:
        message, schema = reply.message, self.task.output_schema
        taken = {"", *(call.id for earlier in self.messages for call in earlier.calls)}
        for call in message.calls:
            # An id routes decisions and is the idempotency key, so it must be this call's alone.
            if call.id in taken:
                call.id = f"call_{uuid.uuid4().hex}"
            taken.add(call.id)
            self._validate(call)
        self.messages.append(message)
        if schema and not message.calls and (problem := json_problem(message.text, schema)):
            self.messages.append(Message("user", f"Invalid answer: {problem}. Send only JSON."))

    def _validate(self, call: Call) -> None:
        call.arguments = call.arguments.strip() or "{}"
        tool = self.tools.get(call.name)
        if problem := json_problem(call.arguments, {"type": "object"}):
            call.result = f"Error: {problem}. Not run. The arguments were: {call.arguments}"
            call.arguments = "{}"  # Strict servers refuse a history that holds anything else.
        elif tool and (problem := json_problem(call.arguments, tool.parameters)):
            call.result = f"Error: {problem}. Not run."

    def run_calls(self, calls: list[Call]) -> None:
        # The MCP client sends one call at a time, and one that only waits must not count as begun.
        if len(calls) > 1 and not self.task.mcp:
            with ThreadPoolExecutor(len(calls)) as pool:
                list(pool.map(self._run_once, calls))
        else:
            for call in calls:
                if not self.cancelled.is_set():
                    self._run_once(call)

    def _run_once(self, call: Call) -> None:
        """The intent is on disk before the effect, and the result straight after it."""
        tool = self.tools.get(call.name)
        if call.started and tool and tool.effect and not tool.idempotent:
            call.result = UNKNOWN
        elif call.approved:  # The tool may have changed while the call waited.
            self._validate(call)
        if call.result is None:
            call.started = True
            self.save()
            call.result = self.execute(call)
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
