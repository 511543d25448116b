"""CrewAI: a crew of one agent with one task."""

from typing import Any

from crewai import LLM, Agent, Crew, CrewOutput
from crewai import Task as CrewTask
from crewai.tools import BaseTool, tool
from crewai.types.streaming import CrewStreamingOutput, StreamChunkType

from arena.adapter import Answer, Model, Task, Tool, Usage
from frameworks.shared.typed import model_class, plain, typed_function


def build(
    task: Task,
    role: str = "Assistant",
    goal: str = "Do what the user asks.",
    llm: LLM | None = None,
    **settings: Any,
) -> Agent:
    if task.tuned:
        settings["max_retry_limit"] = 0
    return Agent(
        role=role,
        goal=goal,
        backstory=task.system_prompt,
        llm=llm or connect(task.model),
        tools=[declare(each) for each in task.tools],
        max_iter=task.step_limit,
        **settings,
    )


def run(agent: Agent, task: Task) -> Answer:
    assignment = CrewTask(
        description=task.input,
        expected_output="The answer.",
        agent=agent,
        output_pydantic=model_class(task.output_schema) if task.output_schema else None,
    )
    return kickoff(Crew(agents=[agent], tasks=[assignment], stream=task.model.stream), task)


def kickoff(crew: Crew, task: Task) -> Answer:
    output = finish(crew.kickoff(), task)
    counts = output.token_usage
    usage = Usage(counts.prompt_tokens, counts.completion_tokens, counts.cached_prompt_tokens)
    return Answer(output.pydantic if task.output_schema else output.raw, usage)


def connect(model: Model) -> LLM:
    settings: dict[str, Any] = {"api": "responses"} if model.wire == "responses" else {}
    return LLM(
        model=model.name,
        provider="anthropic" if model.wire == "messages" else "openai",
        base_url=model.base_url,
        api_key=model.api_key,
        temperature=model.temperature,
        timeout=model.timeout,
        stream=model.stream,
        **settings,
    )


def declare(spec: Tool) -> BaseTool:
    if spec.route == "typed":
        return tool(spec.name)(typed_function(spec, describe="annotated"))

    from crewai.utilities.pydantic_schema_utils import create_model_from_schema

    class SchemaTool(BaseTool):
        def _run(self, **arguments: Any) -> Any:
            return spec.call(plain(arguments))

    schema = create_model_from_schema(spec.parameters)
    return SchemaTool(name=spec.name, description=spec.description, args_schema=schema)


def finish(reply: CrewOutput | CrewStreamingOutput, task: Task) -> CrewOutput:
    if isinstance(reply, CrewOutput):
        return reply
    awaiting_text = "text_streaming" in task.needs
    for chunk in reply:
        if awaiting_text and chunk.chunk_type == StreamChunkType.TEXT and chunk.content:
            task.first_text()
            awaiting_text = False
    return reply.result
