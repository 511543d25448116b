"""The controls' loop, with a span for the run and one for each call. They hold no content."""

import json
import secrets
import time
from typing import Any
from urllib.request import Request, urlopen

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop import Loop
from frameworks.shared.loop_model import Ask, Call

UNSET, ERROR = 0, 2


class TracedLoop(Loop):
    def __init__(self, task: Task, ask: Ask, leader: Loop | None = None) -> None:
        super().__init__(task, ask, leader)
        above = leader if isinstance(leader, TracedLoop) else None
        self.trace: str = above.trace if above else secrets.token_hex(16)
        self.root: str = secrets.token_hex(8)
        self._parent = above.root if above else ""
        self.spans: list[dict[str, Any]] = []

    def run(self) -> Answer | Paused:
        began = time.time_ns()
        try:
            return super().run()
        finally:
            self.end_span("invoke_agent", began, spanId=self.root, parentSpanId=self._parent)
            self.export()

    def execute(self, call: Call) -> str | None:
        began = time.time_ns()
        result = super().execute(call)
        facts = {"gen_ai.tool.name": call.name, "gen_ai.tool.call.id": call.id}
        self.end_span(
            f"execute_tool {call.name}",
            began,
            spanId=secrets.token_hex(8),
            parentSpanId=self.root,
            attributes=[{"key": key, "value": {"stringValue": v}} for key, v in facts.items()],
            status={"code": ERROR if (result or "").startswith("Error: ") else UNSET},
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
