"""Agno: an Agent with decorated tools."""

from collections.abc import Iterable
from typing import Any

from agno.agent import Agent
from agno.metrics import RunMetrics
from agno.models.base import Model as AgnoModel
from agno.models.openai import OpenAIChat, OpenAIResponses
from agno.run import RunContext, RunStatus
from agno.run.agent import RunContentEvent, RunErrorEvent, RunOutput
from agno.tools import Function, FunctionCall, tool

from arena.adapter import Answer, Model, Stopped, Task, Tool, Usage
from frameworks.shared.typed import Injected, model_class, typed_function

CALL = Injected("fc", FunctionCall, call_id=lambda call: call.call_id)
CONTEXT = Injected("run_context", RunContext, context=lambda context: context.dependencies)


def build(task: Task, **settings: Any) -> Agent:
    if task.fallback:
        settings["fallback_models"] = [connect(task.fallback, task)]
    if "step_limit" in task.needs:
        # It counts calls, not turns: on other items it would refuse a wide parallel batch.
        settings["tool_call_limit"] = task.step_limit
    return Agent(
        model=connect(task.model, task),
        instructions=task.system_prompt or None,
        tools=[declare(each) for each in task.tools],
        output_schema=model_class(task.output_schema) if task.output_schema else None,
        telemetry=False,
        **settings,
    )


def run(agent: Agent, task: Task) -> Answer:
    reply = agent.run(task.input, **run_options(task))
    return answer(finish(reply, task), task)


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


def run_options(task: Task) -> dict[str, Any]:
    streaming = {"stream": True, "yield_run_output": True} if task.model.stream else {}
    return {"dependencies": task.context, **streaming}


def finish(reply: RunOutput | Iterable[object], task: Task) -> RunOutput:
    """The run's output, which in a stream comes after the events."""
    if isinstance(reply, RunOutput):
        return reply
    output = None
    awaiting_text = "text_streaming" in task.needs
    for event in reply:
        if isinstance(event, RunOutput):
            output = event
        elif isinstance(event, RunErrorEvent):
            raise Stopped(f"RunError: {event.content}")
        elif awaiting_text and isinstance(event, RunContentEvent) and event.content:
            task.first_text()
            awaiting_text = False
    if output is None:
        raise Stopped("the stream ended without a RunOutput")
    return output


def answer(output: RunOutput, task: Task) -> Answer:
    if output.status != RunStatus.completed:
        raise Stopped(f"{output.status}: {output.content}")
    return Answer(output.content, usage(output.metrics, task) if output.metrics else None)


def usage(metrics: RunMetrics, task: Task) -> Usage:
    prompt_tokens = metrics.input_tokens
    if task.model.wire == "messages":
        # Agno keeps Anthropic's convention, in which input excludes the cache.
        prompt_tokens += metrics.cache_read_tokens + metrics.cache_write_tokens
    return Usage(prompt_tokens, metrics.output_tokens, metrics.cache_read_tokens)
