"""CrewAI: a crew, to which each feature adds its agents, hooks or settings."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from crewai import LLM, Agent, Crew, CrewOutput
from crewai import Task as CrewTask
from crewai.tools import BaseTool, tool
from crewai.types.streaming import CrewStreamingOutput, StreamChunkType

from arena.adapter import Answer, Task, Tool, Usage
from frameworks.shared.typed import model_class, plain, typed_function


def build(task: Task) -> list[Agent]:
    if not task.team:
        return [hire(task)]
    shared = None if task.tuned else connect(task)
    return [
        hire(
            replace(task, system_prompt=role.instructions, tools=role.tools),
            role=role.name,
            goal=role.description,
            llm=shared,
            allow_delegation=task.team.style == "agent_as_tool" and role is task.team.roles[0],
        )
        for role in task.team.roles
    ]


def hire(
    task: Task,
    role: str = "Assistant",
    goal: str = "Do what the user asks.",
    llm: LLM | None = None,
    **settings: Any,
) -> Agent:
    settings["tools"] = [declare(each) for each in task.tools]
    if task.rules:
        from .hooks import ruled_tools

        settings["tools"] = ruled_tools(task)
    if server := task.mcp:
        from crewai.mcp import MCPServerHTTP, MCPServerStdio

        settings["mcps"] = [
            MCPServerHTTP(url=server.url)
            if server.url
            else MCPServerStdio(command=server.command, args=server.args)
        ]
    if task.skills:
        settings["skills"] = [task.skills]
    if "no-retry" in task.settings:
        settings["max_retry_limit"] = 0
    return Agent(
        role=role,
        goal=goal,
        backstory=task.system_prompt,
        llm=llm or connect(task),
        max_iter=task.step_limit,
        **settings,
    )


def run(agents: list[Agent], task: Task) -> Answer:
    last: dict[str, Any] = {}
    crew: dict[str, Any] = {"stream": task.model.stream}
    with ExitStack() as stack:
        if task.tracing:
            from .traced import session

            stack.enter_context(session(task))
        if task.rules or "approval" in task.needs:
            from .hooks import registered

            last["guardrail"] = stack.enter_context(registered(task))
        if task.memory:
            from .remembering import users_scope

            crew["memory"] = stack.enter_context(users_scope(task))
            if task.memory.action == "erase":
                crew["memory"].forget()
                return Answer(None)
        if "conversation" in task.needs:
            from .sessions import converse

            return converse(agents, task)
        if task.output_schema:
            last["output_pydantic"] = model_class(task.output_schema)
        *earlier, final = agents[:1] if agents[0].allow_delegation else agents
        assignments = [*(assign(each, task) for each in earlier), assign(final, task, **last)]
        output = finish(Crew(agents=[*agents], tasks=assignments, **crew).kickoff(), task)
    counts = output.token_usage
    usage = Usage(counts.prompt_tokens, counts.completion_tokens, counts.cached_prompt_tokens)
    return Answer(output.pydantic if task.output_schema else output.raw, usage)


def assign(agent: Agent, task: Task, **settings: Any) -> CrewTask:
    return CrewTask(description=task.input, expected_output="The answer.", agent=agent, **settings)


def connect(task: Task) -> LLM:
    model = task.model
    settings: dict[str, Any] = {"api": "responses"} if model.wire == "responses" else {}
    if task.compaction:
        # It summarises at 85% of the window, which also holds the system prompt.
        settings["context_window_size"] = task.compaction.max_tokens * 5 // 4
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
