"""An arena's tools as smolagents tools. They are given no call id and no run context."""

import json
from dataclasses import replace
from typing import Any

import smolagents  # type: ignore[import-untyped]

from arena.adapter import Tool
from frameworks.shared.typed import model_class, typed_function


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
        self.inputs = inputs(spec.parameters)

    def forward(self, **arguments: Any) -> Any:
        return self.spec.call(arguments)


class TypedAnswer(smolagents.FinalAnswerTool):  # type: ignore[misc]
    """Takes the place of `final_answer`, with the answer's fields as its inputs."""

    skip_forward_signature_validation = True

    def __init__(self, schema: dict[str, Any]) -> None:
        super().__init__()
        self.output_class = model_class(schema)
        # A CodeAgent's prompt gives only the outermost types of a tool's inputs.
        self.description = f"Gives the final answer, whose schema is {json.dumps(schema)}"
        # `inputs` has no place for definitions, so a field that names one has it written out.
        defined = {f"#/$defs/{name}": each for name, each in schema.get("$defs", {}).items()}
        fields = {k: defined.get(v.get("$ref"), v) for k, v in schema["properties"].items()}
        self.inputs = inputs(schema | {"properties": fields})

    def forward(self, **fields: Any) -> Any:
        return self.output_class(**fields)


def inputs(schema: dict[str, Any]) -> dict[str, Any]:
    described = {}
    for name, member in schema.get("properties", {}).items():
        described[name] = {"type": "any", "description": "", **member}
        if name not in schema.get("required", ()):
            described[name]["nullable"] = True
    return described
