"""Google ADK: one LlmAgent in an App, to which each feature of the task adds its part."""

import asyncio
from contextlib import nullcontext
from typing import Any

from google.adk.agents import LlmAgent
from google.adk.agents.context_cache_config import ContextCacheConfig
from google.adk.agents.run_config import RunConfig, StreamingMode  # type: ignore[attr-defined]
from google.adk.apps import App, ResumabilityConfig
from google.adk.artifacts import InMemoryArtifactService
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.genai import types

from arena.adapter import Answer, Paused, Task
from frameworks.shared.typed import model_class

from .events import OUTPUT, collect, ending
from .model import model_for
from .tools import CALLER, declare

USER = "user"
STORED = {"approval", "conversation", "durability"}


def build(task: Task) -> Runner:
    services: dict[str, Any] = {"session_service": InMemorySessionService()}
    if task.needs & STORED:
        from .sessions import store

        services["session_service"] = store(task)
    if task.memory:
        from .remembering import service

        services["memory_service"] = service(task)
    return Runner(app=app_for(task), artifact_service=InMemoryArtifactService(), **services)


def app_for(task: Task) -> App:
    if task.team:
        from .teams import assemble

        app = App(name="arena", root_agent=assemble(task, agent_for))
    else:
        app = App(name="arena", root_agent=agent_for(task))
    if "durability" in task.needs:
        app.resumability_config = ResumabilityConfig(is_resumable=True)
    if task.model.wire == "messages" and (task.tuned or "prompt_caching" in task.needs):
        app.context_cache_config = ContextCacheConfig()
    if task.tuned:
        from google.adk.features import FeatureName, override_feature_enabled
        from google.adk.plugins import ReflectAndRetryToolPlugin

        override_feature_enabled(FeatureName.FUNCTION_TOOL_ARG_VALIDATION, True)
        app.plugins = [] if task.tracing else [ReflectAndRetryToolPlugin()]
    if task.compaction:
        from .history import shorten

        shorten(app, task)
    return app


def agent_for(task: Task, name: str = "assistant", **options: Any) -> LlmAgent:
    prompt, tools = task.system_prompt, [declare(tool) for tool in task.tools]
    before: list[Any] = []
    if task.mcp:
        from .mcp_tools import toolsets

        tools += toolsets(task)
    if task.skills:
        from .skill_library import skills

        tools.append(skills(task))
    if task.memory:
        from .remembering import recall

        tools.append(recall(task))
    if any(need.startswith("code_") for need in task.needs):
        from .executor import HOW, executor

        prompt, options["code_executor"] = f"{prompt}\n{HOW}", executor(task)
    if "edit_arguments" in task.needs:
        from .sessions import apply_edit

        before.append(apply_edit)
    if task.rules and tools:
        from .governance import Guard

        before.append((guard := Guard(task)).before)
        options |= {"after_tool_callback": guard.after, "after_model_callback": guard.review}
    if task.tracing:
        from .traced import trace

        options |= trace(task)
    return LlmAgent(
        name=name,
        model=model_for(task),
        # ADK fills in {braces} in a string, and leaves a provider's text alone.
        instruction=(lambda _: prompt) if task.tuned else prompt,
        tools=tools,
        before_tool_callback=before or None,
        generate_content_config=types.GenerateContentConfig(temperature=task.model.temperature),
        output_schema=model_class(task.output_schema) if task.output_schema else None,
        output_key=OUTPUT if task.output_schema else None,
        **options,
    )


async def run(runner: Runner, task: Task) -> Answer | Paused:
    user = task.memory.user if task.memory else USER
    if task.memory and task.memory.action == "inspect":
        from .remembering import inspect

        return await inspect(runner, task)
    start: dict[str, Any] = {"new_message": types.UserContent(task.message or task.input)}
    state = {CALLER: task.context} if task.context else None
    if task.needs & STORED:
        from .sessions import open_session, resumption

        session = await open_session(runner, task, user, state)
        start = resumption(session, task) or start
    else:
        sessions = runner.session_service
        session = await sessions.create_session(app_name=runner.app_name, user_id=user, state=state)
    abort = asyncio.Event()
    if "cancellation" in task.needs:
        start["abort_signal"] = abort
    mode = StreamingMode.SSE if task.model.stream else StreamingMode.NONE
    config = RunConfig(max_llm_calls=task.step_limit, streaming_mode=mode)
    async with runner if task.mcp else nullcontext():
        with task.on_cancel(abort.set):
            run = runner.run_async(user_id=user, session_id=session.id, run_config=config, **start)
            events = await collect(run, task)
    if task.memory:
        from .remembering import keep

        await keep(runner, session)
    return ending(events, task)
