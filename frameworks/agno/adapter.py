"""Agno: an Agent with decorated tools, to which each feature adds its settings."""

import asyncio
from collections.abc import Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from agno.agent import Agent
from agno.metrics import RunMetrics
from agno.models.base import Model as AgnoModel
from agno.models.openai import OpenAIChat, OpenAIResponses
from agno.run import RunContext, RunStatus
from agno.run.agent import RunOutput
from agno.run.team import TeamRunOutput
from agno.team import Team
from agno.tools import Function, FunctionCall, tool

from arena.adapter import Answer, Model, Paused, Pending, Stopped, Task, Tool, Unsupported, Usage
from frameworks.shared.typed import Injected, model_class, typed_function

if TYPE_CHECKING:
    from agno.workflow import Workflow

Output = RunOutput | TeamRunOutput
CALL = Injected("fc", FunctionCall, call_id=lambda call: call.call_id)
CONTEXT = Injected("run_context", RunContext, context=lambda context: context.dependencies)
STORED = {"approval", "conversation", "durability", "memory"}


def build(task: Task) -> "Agent | Team | Workflow":
    if task.tracing:
        from .traced import instrument

        instrument(task)
    if task.team:
        from .teams import assemble

        return assemble(task)
    return Agent(**settings(task))


def settings(task: Task) -> dict[str, Any]:
    """An Agent and a Team take the same ones."""
    given: dict[str, Any] = {
        "model": connect(task.model, task),
        "instructions": task.system_prompt or None,
        "tools": [declare(each) for each in task.tools],
        "output_schema": model_class(task.output_schema) if task.output_schema else None,
        "telemetry": False,
    }
    if task.fallback:
        given["fallback_models"] = [connect(task.fallback, task)]
    if "step_limit" in task.needs:
        # It counts calls, not turns: on other items it would refuse a wide parallel batch.
        given["tool_call_limit"] = task.step_limit
    if task.rules:
        from .governance import rules

        given |= rules(task)
    if task.needs & STORED:
        from .sessions import record_approvals, store

        given |= store(task)
        record_approvals(given["tools"], task)
    if task.compaction:
        from .history import shortening

        given |= shortening(task)
    if task.skills:
        from agno.skills import LocalSkills, Skills

        given["skills"] = Skills(loaders=[LocalSkills(str(task.skills))])
    if task.needs & {"code_execution", "code_confinement"} and not task.code_seconds:
        from agno.tools.python import PythonTools

        given["tools"].append(PythonTools(include_tools=["run_python_code"]))
    return given


def run(agent: "Agent | Team | Workflow", task: Task) -> Answer | Paused:
    if not isinstance(agent, Agent | Team):
        from .teams import run_workflow

        return run_workflow(agent, task)
    if task.model.stream and task.output_schema:
        raise Unsupported("it asks for a whole reply where it must parse one (agno-agi/agno#7044)")
    if task.memory and task.memory.action != "chat":
        from .sessions import manage_memories

        return manage_memories(agent, task.memory)
    options: dict[str, Any] = {"input": task.message or task.input, "run_id": str(uuid4())}
    if task.resume and (last := agent.get_last_run_output(task.session)):
        from .sessions import continuation, stands

        if stands(agent, last, task):
            return ending(last, task)
        options = continuation(agent, last, task) or options
    with ExitStack() as stack:
        if task.code_seconds:
            from .kernel import code_mode

            agent.add_tool(stack.enter_context(code_mode(task)))
        stack.enter_context(task.on_cancel(lambda: agent.cancel_run(options["run_id"])))
        return ending(finish(send(agent, options, task), task), task)


def send(agent: Agent | Team, options: dict[str, Any], task: Task) -> Any:
    continuing = "session_id" in options
    options = options | {"dependencies": task.context}
    if "stream-events" in task.settings and "cancellation" in task.needs:
        options["stream_events"] = True
    if task.model.stream or "stream_events" in options:
        options |= {"stream": True, "yield_run_output": True}
    if not task.mcp:
        return agent.continue_run(**options) if continuing else agent.run(**options)
    from .mcp_tools import connected

    start = agent.acontinue_run if continuing else agent.arun
    return asyncio.run(connected(agent, lambda: start(**options), task))


def connect(model: Model, task: Task) -> AgnoModel:
    settings: dict[str, Any] = {
        "id": model.name,
        "api_key": model.api_key,
        "temperature": model.temperature,
        "timeout": model.timeout,
    }
    if model.wire == "messages":
        from agno.models.anthropic import Claude

        settings["cache_system_prompt"] = task.tuned or "prompt_caching" in task.needs
        return Claude(client_params={"base_url": model.base_url}, **settings)
    if (
        "no-store" in task.settings
        and model.wire == "responses"
        and ("conversation" in task.needs or task.compaction)
    ):
        settings["store"] = False
    kind = OpenAIResponses if model.wire == "responses" else OpenAIChat
    return kind(base_url=model.base_url, **settings)


def declare(spec: Tool) -> Function:
    gated = spec.approval or None  # The default: Agno would send a False to the model.
    if spec.route == "typed":
        return tool(requires_confirmation=gated)(typed_function(spec, CALL, CONTEXT))

    def entrypoint(fc: FunctionCall, run_context: RunContext, **arguments: Any) -> Any:
        return spec.call(arguments, fc.call_id, run_context.dependencies)

    return Function(
        name=spec.name,
        description=spec.description,
        parameters=spec.parameters,
        entrypoint=entrypoint,
        skip_entrypoint_processing=True,
        requires_confirmation=gated,
    )


def finish(reply: Output | Iterable[Any], task: Task) -> Output:
    """The run's output, which in a stream comes after the events."""
    if isinstance(reply, Output):
        return reply
    output, failure = None, "the stream ended without an output"
    awaiting_text = "text_streaming" in task.needs
    for event in reply:
        if isinstance(event, Output):
            output = event
        elif event.event in ("RunError", "TeamRunError") and not event.parent_run_id:
            output, failure = None, f"RunError: {event.content}"
        elif awaiting_text and event.event in ("RunContent", "TeamRunContent") and event.content:
            task.first_text()
            awaiting_text = False
    if output is None:
        raise Stopped(failure)
    return output


def ending(output: Output, task: Task) -> Answer | Paused:
    if output.is_paused:
        calls = ((each.id, each.tool_execution) for each in output.active_requirements)
        return Paused([Pending(key, c.tool_name or "", c.tool_args or {}) for key, c in calls if c])
    if output.status != RunStatus.completed:
        raise Stopped(f"{output.status}: {output.content}")
    return Answer(output.content, usage(spent(output), task) if output.metrics else None)


def spent(output: Output) -> RunMetrics:
    """A team's own metrics are its leader's alone."""
    members = output.member_responses if isinstance(output, TeamRunOutput) else []
    return sum(map(spent, members), output.metrics or RunMetrics())


def usage(metrics: RunMetrics, task: Task) -> Usage:
    prompt_tokens = metrics.input_tokens
    if task.model.wire == "messages":
        # Agno keeps Anthropic's convention, in which input excludes the cache.
        prompt_tokens += metrics.cache_read_tokens + metrics.cache_write_tokens
    return Usage(prompt_tokens, metrics.output_tokens, metrics.cache_read_tokens)
