"""The controls' loop, with a span for the run and one for each call. They hold no content."""

import json
import secrets
import time
from typing import Any
from urllib.request import Request, urlopen

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop import Loop
from frameworks.shared.loop_model import Ask, Call
from frameworks.shared.loop_tuned import TunedLoop

UNSET, ERROR = 0, 2


class TracedLoop(Loop):
    def __init__(self, task: Task, ask: Ask) -> None:
        super().__init__(task, ask)
        self.trace, self.root = secrets.token_hex(16), secrets.token_hex(8)
        self.spans: list[dict[str, Any]] = []

    def run(self) -> Answer | Paused:
        began = time.time_ns()
        try:
            return super().run()
        finally:
            self.end_span("invoke_agent", began, spanId=self.root)
            self.export()

    def execute(self, call: Call) -> str:
        began = time.time_ns()
        result = super().execute(call)
        facts = {"gen_ai.tool.name": call.name, "gen_ai.tool.call.id": call.id}
        self.end_span(
            f"execute_tool {call.name}",
            began,
            spanId=secrets.token_hex(8),
            parentSpanId=self.root,
            attributes=[{"key": key, "value": {"stringValue": v}} for key, v in facts.items()],
            status={"code": ERROR if result.startswith("Error: ") else UNSET},
        )
        return result

    def end_span(self, name: str, began: int, **fields: Any) -> None:
        times = {"startTimeUnixNano": str(began), "endTimeUnixNano": str(time.time_ns())}
        self.spans.append({"traceId": self.trace, "name": name, **times, **fields})

    def export(self) -> None:
        assert self.task.tracing
        body = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": self.spans}]}]}).encode()
        headers = {"Content-Type": "application/json"}
        urlopen(Request(self.task.tracing.endpoint, body, headers)).close()


class TunedTracedLoop(TracedLoop, TunedLoop):
    pass


def run_traced(task: Task, ask: Ask) -> Answer | Paused:
    return (TunedTracedLoop if task.tuned else TracedLoop)(task, ask).run()
