"""Rules on tools in ADK: an agent's callbacks."""

from typing import Any

from google.adk.agents.callback_context import CallbackContext
from google.adk.models.llm_response import LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext

from arena.adapter import Answer, Task
from frameworks.shared.policy import Policy

from . import adapter


async def run(task: Task) -> Answer:
    policy = Policy(task)

    def before(
        tool: BaseTool, args: dict[str, Any], tool_context: ToolContext
    ) -> dict[str, str] | None:
        refusal = policy.refusal(tool.name, args)
        return {"error": refusal} if refusal else None

    def after(
        tool: BaseTool, args: dict[str, Any], tool_context: ToolContext, tool_response: Any
    ) -> None:
        policy.record(tool.name, str(tool_response))
        if policy.final is not None:
            tool_context.actions.skip_summarization = True

    def review(callback_context: CallbackContext, llm_response: LlmResponse) -> LlmResponse | None:
        parts = llm_response.content.parts if llm_response.content else None
        if llm_response.partial or any(part.function_call for part in parts or ()):
            return None
        unmet = policy.unmet()
        return LlmResponse(error_code="RULE_UNMET", error_message=unmet) if unmet else None

    app = adapter.build_app(
        task, before_tool_callback=before, after_tool_callback=after, after_model_callback=review
    )
    return await adapter.run(InMemoryRunner(app=app), task)
