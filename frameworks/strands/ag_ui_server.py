"""The agent behind ag-ui-strands' app."""

from ag_ui_strands import StrandsAgent, create_strands_app  # type: ignore[import-untyped]

from arena.adapter import Serving, Task
from frameworks.shared.asgi import Listener

from . import adapter


def run(task: Task) -> Serving:
    return Listener().serve(create_strands_app(StrandsAgent(adapter.build(task), "assistant")))
