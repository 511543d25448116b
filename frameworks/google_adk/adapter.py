"""Google ADK: one LlmAgent in an App, driven by a Runner."""

from collections.abc import AsyncIterator
from typing import Any

from google.adk.agents import LlmAgent
from google.adk.agents.context_cache_config import ContextCacheConfig
from google.adk.agents.run_config import RunConfig, StreamingMode  # type: ignore[attr-defined]
from google.adk.apps import App
from google.adk.events import Event
from google.adk.runners import InMemoryRunner, Runner
from google.adk.workflow import BaseNode
from google.genai import types

from arena.adapter import Answer, Stopped, Task, Tool, Usage
from frameworks.shared.typed import model_class

from .model import model_for
from .tools import CALLER, declare

USER = "user"
OUTPUT = "output"


def build(task: Task) -> Runner:
    return InMemoryRunner(app=build_app(task))


async def run(runner: Runner, task: Task) -> Answer:
    session = await runner.session_service.create_session(
        app_name=runner.app_name, user_id=USER, state=initial_state(task)
    )
    stream = runner.run_async(
        user_id=USER,
        session_id=session.id,
        new_message=types.UserContent(task.input),
        run_config=run_config(task),
    )
    return answer(await collect(stream, task), task)


def build_app(task: Task, **agent_options: Any) -> App:
    agent = llm_agent(task, task.system_prompt, task.tools, name="assistant", **agent_options)
    return app_for(agent, task)


def llm_agent(task: Task, prompt: str, tools: tuple[Tool, ...], **agent_options: Any) -> LlmAgent:
    return LlmAgent(
        model=model_for(task),
        # ADK fills in {braces} in a string, and leaves a provider's text alone.
        instruction=(lambda _: prompt) if task.tuned else prompt,
        tools=[declare(tool) for tool in tools],
        generate_content_config=types.GenerateContentConfig(temperature=task.model.temperature),
        output_schema=model_class(task.output_schema) if task.output_schema else None,
        output_key=OUTPUT if task.output_schema else None,
        **agent_options,
    )


def app_for(agent: BaseNode, task: Task) -> App:
    app = App(name="arena", root_agent=agent)
    if task.model.wire == "messages" and (task.tuned or "prompt_caching" in task.needs):
        app.context_cache_config = ContextCacheConfig()
    if task.tuned:
        from google.adk.features import FeatureName, override_feature_enabled
        from google.adk.plugins import ReflectAndRetryToolPlugin

        override_feature_enabled(FeatureName.FUNCTION_TOOL_ARG_VALIDATION, True)
        app.plugins = [ReflectAndRetryToolPlugin()]
    return app


def initial_state(task: Task) -> dict[str, Any] | None:
    return {CALLER: task.context} if task.context else None


def run_config(task: Task) -> RunConfig:
    mode = StreamingMode.SSE if task.model.stream else StreamingMode.NONE
    return RunConfig(max_llm_calls=task.step_limit, streaming_mode=mode)


async def collect(stream: AsyncIterator[Event], task: Task) -> list[Event]:
    """The whole events of an invocation, without the streamed fragments."""
    events = []
    awaiting_text = "text_streaming" in task.needs
    async for event in stream:
        if not event.partial:
            events.append(event)
        elif awaiting_text and _text(event):
            awaiting_text = False
            task.first_text()
    return events


def answer(events: list[Event], task: Task) -> Answer:
    replies = [event for event in events if event.content or event.error_code]
    if not replies:
        return Answer(None, _usage(events))
    last = replies[-1]
    if last.error_code:
        raise Stopped(f"{last.error_code}: {last.error_message or ''}")
    value = last.actions.state_delta.get(OUTPUT) if task.output_schema else _text(last)
    return Answer(value, _usage(events))


def _text(event: Event) -> str:
    parts = event.content.parts if event.content else None
    return "".join(part.text for part in parts or () if part.text and not part.thought)


def _usage(events: list[Event]) -> Usage | None:
    counts = [event.usage_metadata for event in events if event.usage_metadata]
    if not counts:
        return None
    return Usage(
        sum(each.prompt_token_count or 0 for each in counts),
        sum(
            (each.candidates_token_count or 0) + (each.thoughts_token_count or 0) for each in counts
        ),
        sum(each.cached_content_token_count or 0 for each in counts),
    )
