"""The controls under `stock`: the loop that one writes first.

It trusts each reply, never asks twice, and saves once a round. loop_tuned.py mends all three.
"""

import json
import threading
from dataclasses import asdict

from arena.adapter import Answer, Model, Paused, Pending, Stopped, Task, ToolError, Usage
from arena.adapter.transport import in_thread
from frameworks.shared.loop_model import Ask, Call, Message, ModelError, Reply

_STORED_FOR = frozenset({"approval", "conversation", "durability"})
TIMED_OUT = "Outcome unknown: no reply came in time, and the call may yet take effect."


class Loop:
    def __init__(self, task: Task, ask: Ask, leader: "Loop | None" = None) -> None:
        """`leader` is the loop that has passed this one a part of its work."""
        self.task, self.send, self.leader = task, ask, leader
        self.tools = {tool.name: tool for tool in task.tools}
        self.messages = [Message("user", task.input)]
        self.file = task.state_dir / "messages.json" if task.needs & _STORED_FOR else None
        self.tokens: list[tuple[int, int, int]] = leader.tokens if leader else []
        self.cancelled: threading.Event = leader.cancelled if leader else threading.Event()
        self.passed_up: list[Pending] = []
        """The calls at which a role below this one has paused."""
        self._owes_first_text = "text_streaming" in task.needs

    def run(self) -> Answer | Paused:
        if self.leader:
            return self.work()
        with self.task.on_cancel(self.cancelled.set):
            return self.work()

    def work(self) -> Answer | Paused:
        if self.task.resume:
            self._resume()
        steps = 0
        while True:
            last = self.messages[-1]
            self._stop_if_cancelled()
            if pending := [call for call in self.open_calls() if self._awaits_approval(call)]:
                self.save()
                return Paused([Pending(c.id, c.name, json.loads(c.arguments)) for c in pending])
            self.run_calls(self.open_calls())
            self.save()
            if self.passed_up:
                return Paused(self.passed_up)
            if last.role == "assistant" and not last.calls:
                typed = self.task.output_schema is not None
                return Answer(json.loads(last.text) if typed else last.text, self.usage())
            self._stop_if_cancelled()
            if steps == self.task.step_limit:
                raise Stopped(f"no answer within the limit of {steps} steps")
            steps += 1
            self.accept(self._next_reply())

    def usage(self) -> Usage:
        return Usage(*map(sum, zip((0, 0, 0), *self.tokens, strict=True)))

    def _stop_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            for call in self.open_calls():
                call.result = "Not run: the user cancelled."
            self.save()
            raise Stopped("cancelled")

    def _resume(self) -> None:
        self.load()
        decisions = {decision.id: decision for decision in self.task.decisions}
        for call in self.open_calls():
            decision = decisions.get(call.id)
            if call.started or call.approved or decision is None:
                continue
            call.approved = decision.approve
            if not decision.approve:
                call.result = f"Not run: the approver refused. {decision.reason}".strip()
            elif decision.arguments is not None:
                call.arguments = json.dumps(decision.arguments, ensure_ascii=False)
        if self.task.message is not None:
            self.run_calls([call for call in self.open_calls() if call.started])
            for call in self.open_calls():
                call.result = "Not run: the user wrote again first."
            self.passed_up = []
            self.messages.append(Message("user", self.task.message))

    def open_calls(self) -> list[Call]:
        return [call for call in self.messages[-1].calls if call.result is None]

    def _awaits_approval(self, call: Call) -> bool:
        return call.name in self.tools and self.tools[call.name].approval and not call.approved

    def _next_reply(self) -> Reply:
        try:
            return self.ask(self.task.model)
        except ModelError:
            if self.task.fallback is None:
                raise
            return self.ask(self.task.fallback)

    def ask(self, model: Model) -> Reply:
        reply = self.send(self.task, model, self.shown(), self._on_text)
        self.tokens.append(reply.tokens)
        return reply

    def shown(self) -> list[Message]:
        return self.messages

    def _on_text(self) -> None:
        if self._owes_first_text:
            self._owes_first_text = False
            self.task.first_text()

    def accept(self, reply: Reply) -> None:
        self.messages.append(reply.message)

    def run_calls(self, calls: list[Call]) -> None:
        for call in calls:
            self.run_call(call)

    def run_call(self, call: Call) -> None:
        call.result = self.execute(call)

    def execute(self, call: Call) -> str | None:
        """None leaves the call open."""
        if call.name not in self.tools:
            return f"Error: there is no tool {call.name}. The tools are: {', '.join(self.tools)}."
        tool = self.tools[call.name]
        try:
            given = (json.loads(call.arguments), call.id, self.task.context)
            if tool.timeout:
                result = in_thread(tool.call, *given).result(tool.timeout)
            else:
                result = tool.call(*given)
        except TimeoutError:
            return TIMED_OUT
        except (ValueError, ToolError) as error:
            return f"Error: {error}"
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)

    def save(self) -> None:
        if self.file:
            self.file.write_text(self.serialised())

    def serialised(self) -> str:
        return json.dumps([asdict(message) for message in self.messages])

    def load(self) -> None:
        if self.file and self.file.exists():
            self.messages = [
                Message(**each | {"calls": [Call(**call) for call in each["calls"]]})
                for each in json.loads(self.file.read_text())
            ]
