"""Running either kind of smolagents agent."""

from smolagents import AgentMaxStepsError, ChatMessageStreamDelta, FinalAnswerStep, MultiStepAgent  # type: ignore[import-untyped]

from arena.adapter import Answer, Stopped, Task, Usage


def complete(agent: MultiStepAgent, task: Task) -> Answer:
    if "text_streaming" in task.needs:
        return stream(agent, task)
    result = agent.run(task.message or task.input, reset=not task.resume, return_full_result=True)
    if result.state != "success":
        raise Stopped(result.state)
    tokens = result.token_usage
    return Answer(result.output, tokens and Usage(tokens.input_tokens, tokens.output_tokens))


def stream(agent: MultiStepAgent, task: Task) -> Answer:
    output = None
    awaiting_text = True
    for event in agent.run(task.message or task.input, reset=not task.resume, stream=True):
        if isinstance(event, FinalAnswerStep):
            output = event.output
        elif awaiting_text and isinstance(event, ChatMessageStreamDelta) and has_text(event):
            awaiting_text = False
            task.first_text()
    if isinstance(error := agent.memory.steps[-1].error, AgentMaxStepsError):
        raise Stopped(error.message)
    tokens = agent.monitor.get_total_token_counts()
    return Answer(output, Usage(tokens.input_tokens, tokens.output_tokens))


def has_text(delta: ChatMessageStreamDelta) -> bool:
    """A `ToolCallingAgent` writes its answer as the argument of `final_answer`."""
    names = (call.function.name for call in delta.tool_calls or () if call.function)
    return bool(delta.content) or "final_answer" in names
