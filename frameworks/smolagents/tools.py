"""An arena's tools as smolagents tools. They are given no call id and no run context."""

from typing import Any

import smolagents  # type: ignore[import-untyped]

from arena.adapter import Tool
from frameworks.shared.typed import typed_function


def declare(spec: Tool) -> smolagents.Tool:
    return smolagents.tool(typed_function(spec)) if spec.route == "typed" else SchemaTool(spec)


class SchemaTool(smolagents.Tool):  # type: ignore[misc]
    """`inputs` takes only the properties. Each must have a type and a description."""

    skip_forward_signature_validation = True

    def __init__(self, spec: Tool) -> None:
        super().__init__()
        self.spec = spec
        self.name = spec.name
        self.description = spec.description
        self.output_type = "string" if spec.result == "text" else "object"
        self.inputs = {}
        for name, schema in spec.parameters.get("properties", {}).items():
            self.inputs[name] = {"type": "any", "description": "", **schema}
            if name not in spec.parameters.get("required", ()):
                self.inputs[name]["nullable"] = True

    def forward(self, **arguments: Any) -> Any:
        return self.spec.call(arguments)
