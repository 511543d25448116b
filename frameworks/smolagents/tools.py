"""An arena's tools as smolagents tools. They are given no call id and no run context."""

from dataclasses import replace
from typing import Any

import smolagents  # type: ignore[import-untyped]

from arena.adapter import Tool
from frameworks.shared.typed import typed_function


def declare(spec: Tool) -> smolagents.Tool:
    if spec.route == "schema":
        return SchemaTool(spec)
    # @tool refuses an argument with no description, so its name stands in for one.
    properties = spec.parameters.get("properties", {})
    described = {name: {"description": name, **schema} for name, schema in properties.items()}
    parameters = spec.parameters | {"properties": described}
    return smolagents.tool(typed_function(replace(spec, parameters=parameters)))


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
