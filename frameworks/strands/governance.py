"""Rules on tools in Strands: a hook provider."""

from typing import Any

from strands.hooks import (
    AfterInvocationEvent,
    AfterToolCallEvent,
    AfterToolsEvent,
    BeforeToolCallEvent,
    HookProvider,
    HookRegistry,
)

from arena.adapter import Task
from frameworks.shared.policy import Policy


class Guard(HookProvider):
    def __init__(self, task: Task) -> None:
        self.policy = Policy(task)

    def register_hooks(self, registry: HookRegistry, **_: Any) -> None:
        registry.add_callback(BeforeToolCallEvent, self.before_call)
        registry.add_callback(AfterToolCallEvent, self.after_call)
        registry.add_callback(AfterToolsEvent, self.after_round)
        registry.add_callback(AfterInvocationEvent, self.after_answer)

    def before_call(self, event: BeforeToolCallEvent) -> None:
        if refusal := self.policy.refusal(event.tool_use["name"], event.tool_use["input"]):
            event.cancel_tool = refusal

    def after_call(self, event: AfterToolCallEvent) -> None:
        text = "".join(block.get("text", "") for block in event.result["content"])
        self.policy.record(event.tool_use["name"], text)

    def after_round(self, event: AfterToolsEvent) -> None:
        if self.policy.final is not None:
            event.end_turn = self.policy.final or True

    def after_answer(self, event: AfterInvocationEvent) -> None:
        if event.result and event.result.stop_reason == "end_turn":
            event.resume = self.policy.unmet()
