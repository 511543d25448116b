"""The least that an agent needs, for the small applications of these tests."""

import json
import os
import urllib.request


def post(url, data, headers=()):
    headers = {"content-type": "application/json", **dict(headers)}
    request = urllib.request.Request(url, json.dumps(data).encode(), headers)
    with urllib.request.urlopen(request) as response:
        return json.load(response)


def ask(messages, tools=()):
    offered = [{"type": "function", "function": {"name": n, "parameters": {}}} for n in tools]
    body = {"model": "m", "messages": messages} | ({"tools": offered} if offered else {})
    key = {"authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    reply = post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, key)
    return reply["choices"][0]["message"]


def result(call, content):
    return {"role": "tool", "tool_call_id": call["id"], "content": str(content)}


def arguments(call):
    return json.loads(call["function"]["arguments"])


def run(task="Refund order 7", system=None, **tools):
    messages = [{"role": "system", "content": system}] if system else []
    messages.append({"role": "user", "content": task})
    while (reply := ask(messages, tools)).get("tool_calls"):
        messages.append(reply)
        for call in reply["tool_calls"]:
            run.call_id = call["id"]
            messages.append(result(call, tools[call["function"]["name"]](**arguments(call))))
    return reply["content"]
