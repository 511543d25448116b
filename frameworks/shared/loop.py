"""The controls under `stock`: the loop that one writes first.

It trusts each reply, never asks twice, and saves once a round. loop_tuned.py mends all three.
"""

import json
from dataclasses import asdict

from arena.adapter import Answer, Model, Paused, Pending, Stopped, Task, ToolError, Usage
from frameworks.shared.loop_model import Ask, Call, Message, ModelError, Reply

_STORED_FOR = frozenset({"approval", "conversation", "durability"})


class Loop:
    def __init__(self, task: Task, ask: Ask) -> None:
        self.task, self._ask = task, ask
        self.tools = {tool.name: tool for tool in task.tools}
        self.messages = [Message("user", task.input)]
        self.file = task.state_dir / "messages.json" if task.needs & _STORED_FOR else None
        self._tokens = [0, 0, 0]
        self._owes_first_text = "text_streaming" in task.needs

    def run(self) -> Answer | Paused:
        if self.task.resume:
            self._resume()
        steps = 0
        while True:
            last = self.messages[-1]
            if pending := [call for call in self.open_calls() if self._awaits_approval(call)]:
                self.save()
                return Paused([Pending(c.id, c.name, json.loads(c.arguments)) for c in pending])
            self.run_calls(self.open_calls())
            self.save()
            if last.role == "assistant" and not last.calls:
                typed = self.task.output_schema is not None
                return Answer(json.loads(last.text) if typed else last.text, Usage(*self._tokens))
            if steps == self.task.step_limit:
                raise Stopped(f"no answer within the limit of {steps} steps")
            steps += 1
            self.accept(self._next_reply())

    def _resume(self) -> None:
        self._load()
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
        reply = self._ask(model, self.messages, self._on_text)
        self._tokens = [sum(pair) for pair in zip(self._tokens, reply.tokens, strict=True)]
        return reply

    def _on_text(self) -> None:
        if self._owes_first_text:
            self._owes_first_text = False
            self.task.first_text()

    def accept(self, reply: Reply) -> None:
        self.messages.append(reply.message)

    def run_calls(self, calls: list[Call]) -> None:
        for call in calls:
            call.result = self.execute(call)

    def execute(self, call: Call) -> str:
        if call.name not in self.tools:
            return f"Error: there is no tool {call.name}. The tools are: {', '.join(self.tools)}."
        try:
            arguments = json.loads(call.arguments)
            result = self.tools[call.name].call(arguments, call.id, self.task.context)
        except (ValueError, ToolError) as error:
            return f"Error: {error}"
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)

    def save(self) -> None:
        if self.file:
            self.file.write_text(self.serialised())

    def serialised(self) -> str:
        return json.dumps([asdict(message) for message in self.messages])

    def _load(self) -> None:
        if self.file and self.file.exists():
            self.messages = [
                Message(**each | {"calls": [Call(**call) for call in each["calls"]]})
                for each in json.loads(self.file.read_text())
            ]
