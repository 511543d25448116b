"""What the benchmark starts: `python subjects.py inspect N DIR`, or `python subjects.py mock`."""

import asyncio
import sys
from pathlib import Path


def inspect_samples(count, logs):
    """Each sample makes two model calls, one tool call and one check, as our trial does."""
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import includes
    from inspect_ai.solver import generate, use_tools
    from inspect_ai.tool import tool

    @tool
    def find_order():
        async def execute(order_id: str):
            """Look up an order.

            Args:
                order_id: The order number.
            """
            return "code XYZ"

        return execute

    def reply(messages, *_):
        output = ModelOutput.for_tool_call("mockllm", "find_order", {"order_id": "A-17"})
        if messages[-1].role == "tool":
            output = ModelOutput.from_content("mockllm", messages[-1].text)
        output.usage = ModelUsage(input_tokens=10, output_tokens=5, total_tokens=15)
        return output

    samples = [Sample(input="What is the code of order A-17?", target="XYZ") for _ in range(count)]
    task = Task(samples, solver=[use_tools(find_order()), generate()], scorer=includes())
    (log,) = eval(
        task, get_model("mockllm/model", custom_outputs=reply), log_dir=logs, display="none"
    )
    assert log.results.scores[0].metrics["accuracy"].value == 1


async def serve_mock():
    """One trial's endpoint, with its script and its recording, and no budget."""
    from arena.endpoints.routes import Endpoints
    from arena.history.record import History
    from arena.model.mock import Mock
    from arena.run.driver import open_trial
    from arena.scenario.items import Item, Limits
    from arena.scenario.script import Step

    item = Item("i", "hello", (), limits=Limits(10**9), scripts={"main": (Step("Hello.", turn=0),)})
    endpoints, (nemesis, _) = Endpoints(), open_trial(item, Path(), History("seed"), Mock(), None)
    endpoints.trials["t"] = nemesis
    nemesis.begin_leg()
    await endpoints.server.start()
    print(endpoints.url("t"), flush=True)
    await asyncio.Future()


if __name__ == "__main__":
    if sys.argv[1] == "inspect":
        inspect_samples(int(sys.argv[2]), sys.argv[3])
    else:
        asyncio.run(serve_mock())
