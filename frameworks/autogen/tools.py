"""An arena's tools as AutoGen tools. They are given no call id and no run context."""

from typing import Any

from autogen_core import CancellationToken
from autogen_core.tools import BaseTool, FunctionTool
from autogen_core.utils import schema_to_pydantic_model
from pydantic import BaseModel

from arena.adapter import Tool
from frameworks.shared.typed import plain, typed_function


def declare(spec: Tool, strict: bool) -> BaseTool[Any, Any]:
    if spec.route == "schema":
        return SchemaTool(spec, strict)
    function = typed_function(spec, describe="string", asynchronous=True)
    return FunctionTool(function, spec.description, strict=strict)


class SchemaTool(BaseTool[BaseModel, Any]):
    """Takes a schema through the converter that AutoGen's own MCP tool adapters use."""

    def __init__(self, spec: Tool, strict: bool) -> None:
        arguments = schema_to_pydantic_model(spec.parameters)
        super().__init__(arguments, object, spec.name, spec.description, strict)
        self.spec = spec

    async def run(self, args: BaseModel, cancellation_token: CancellationToken) -> Any:
        return await self.spec.acall(plain(args))
