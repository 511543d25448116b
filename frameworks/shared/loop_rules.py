"""The controls' loop, asking the policy before each call and each answer."""

import json

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop import Loop
from frameworks.shared.loop_model import Ask, Call, Message, Reply
from frameworks.shared.policy import Policy


class _Ended(Exception):
    """A terminal tool has run."""


class RuledLoop(Loop):
    def __init__(self, task: Task, ask: Ask, leader: Loop | None = None) -> None:
        super().__init__(task, ask, leader)
        self.policy: Policy = leader.policy if isinstance(leader, RuledLoop) else Policy(task)

    def run(self) -> Answer | Paused:
        try:
            return super().run()
        except _Ended:
            self.save()
            return Answer(self.policy.final, self.usage())

    def accept(self, reply: Reply) -> None:
        super().accept(reply)
        if not (reply.message.calls or self.leader) and (unmet := self.policy.unmet()):
            self.messages.append(Message("user", unmet))

    def run_calls(self, calls: list[Call]) -> None:
        super().run_calls(calls)
        if self.policy.final is not None:
            raise _Ended

    def execute(self, call: Call) -> str | None:
        if refusal := self.policy.refusal(call.name, json.loads(call.arguments)):
            return refusal
        if (result := super().execute(call)) is not None:
            self.policy.record(call.name, result)
        return result
