"""A plain tool loop, which works as it is. Replace its body with calls of your framework."""

import json
from typing import Any
from urllib.request import Request, urlopen

from arena.adapter import Answer, Stopped, Task, ToolError

Json = dict[str, Any]


def run(task: Task) -> Answer:
    messages: list[Json] = [
        {"role": "system", "content": task.system_prompt},
        {"role": "user", "content": task.input},
    ]
    for _ in range(task.step_limit):
        messages.append(reply := ask_model(task, messages))
        if not reply.get("tool_calls"):
            return Answer(reply["content"])
        for call in reply["tool_calls"]:
            result = run_tool(task, call)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    raise Stopped("the step limit was reached")


def run_tool(task: Task, call: Json) -> str:
    """A tool's body runs in the harness, so every call must go through `Tool.call`."""
    name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"] or "{}")
    tool = next((tool for tool in task.tools if tool.name == name), None)
    if tool is None:
        return f"There is no tool named {name}."
    try:
        result = tool.call(arguments, call["id"])
    except ToolError as error:
        return f"The tool failed: {error}"
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def ask_model(task: Task, messages: list[Json]) -> Json:
    model = task.model
    body: Json = {"model": model.name, "messages": messages}
    if model.temperature is not None:
        body["temperature"] = model.temperature
    for tool in task.tools:
        function = {
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
        }
        body.setdefault("tools", []).append({"type": "function", "function": function})
    headers = {"Authorization": f"Bearer {model.api_key}", "Content-Type": "application/json"}
    request = Request(f"{model.base_url}/chat/completions", json.dumps(body).encode(), headers)
    with urlopen(request, timeout=model.timeout) as response:
        message: Json = json.load(response)["choices"][0]["message"]
    return message
