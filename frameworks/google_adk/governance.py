"""Rules on tools in ADK: an agent's callbacks."""

from typing import Any

from google.adk.agents.callback_context import CallbackContext
from google.adk.models.llm_response import LlmResponse
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext

from arena.adapter import Task
from frameworks.shared.policy import Policy


class Guard:
    def __init__(self, task: Task) -> None:
        self.policy = Policy(task)

    def before(self, tool: BaseTool, args: dict[str, Any], **_: Any) -> dict[str, str] | None:
        refusal = self.policy.refusal(tool.name, args)
        return {"error": refusal} if refusal else None

    def after(
        self, tool: BaseTool, args: dict[str, Any], tool_context: ToolContext, tool_response: Any
    ) -> None:
        self.policy.record(tool.name, str(tool_response))
        if self.policy.final is not None:
            tool_context.actions.skip_summarization = True

    def review(
        self, callback_context: CallbackContext, llm_response: LlmResponse
    ) -> LlmResponse | None:
        parts = llm_response.content.parts if llm_response.content else None
        if llm_response.partial or any(part.function_call for part in parts or ()):
            return None
        unmet = self.policy.unmet()
        return LlmResponse(error_code="RULE_UNMET", error_message=unmet) if unmet else None
