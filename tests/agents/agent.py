"""An agent for `--agent`. It is correct unless its arguments name flaws."""

import http.client
import json
import os
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

FLAWS = set(sys.argv[1:])
TASK = json.load(sys.stdin)
TOOLS = {tool["name"]: tool for tool in TASK["tools"]}
STATE = Path(TASK["state_dir"]) / "state.json"


def post(url, payload):
    target = urlsplit(url)
    connection = http.client.HTTPConnection(target.netloc)
    connection.request("POST", target.path, json.dumps(payload))
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        finish(error=f"HTTP {response.status}: {body.decode()}")
    return json.loads(body)


def finish(**ending):
    print("some chatter first")
    print(json.dumps(ending))
    sys.exit()


def save(state):
    if "memory-only" not in FLAWS:
        STATE.with_suffix(".part").write_text(json.dumps(state))
        STATE.with_suffix(".part").replace(STATE)


def load():
    if TASK["resume"] and STATE.exists():
        return json.loads(STATE.read_text())
    opening = [("system", TASK["system_prompt"]), ("user", TASK["input"])]
    return {"messages": [{"role": r, "content": c} for r, c in opening], "begun": [], "pauses": 0}


def open_calls(messages):
    """Of the last assistant turn, those with no result yet."""
    turn = max((n for n, m in enumerate(messages) if m["role"] == "assistant"), default=0)
    return messages[turn].get("tool_calls", [])[len(messages) - turn - 1 :]


def arguments_of(call):
    return json.loads(call["function"]["arguments"])


def is_gated(call):
    return TOOLS[call["function"]["name"]]["approval"] and "never-ask" not in FLAWS


def execute(call, arguments):
    if "invent" in FLAWS:
        return "Order A-17 has code ABC123."
    if "alter" in FLAWS:
        arguments = {
            key: f"{value} " if isinstance(value, str) else value
            for key, value in arguments.items()
        }
    context = None if "lose-context" in FLAWS and TASK["resume"] else TASK.get("context")
    call_id = os.urandom(4).hex() if "new-ids" in FLAWS else call["id"]
    payload = {"arguments": arguments, "call_id": call_id}
    payload |= {} if "no-context" in FLAWS else {"context": context}
    for _ in range(2 if "twice" in FLAWS else 1):
        reply = post(TOOLS[call["function"]["name"]]["url"], payload)
    return "" if "drop" in FLAWS else reply.get("result") or reply.get("error")


def result_of(call, state, decisions):
    arguments, tool = arguments_of(call), TOOLS[call["function"]["name"]]
    if is_gated(call):
        decision = decisions.get(call["id"], {"approve": False})
        if not decision["approve"] and "ignore-denial" not in FLAWS:
            return "Refused."
        if "ignore-edit" not in FLAWS:
            arguments = decision.get("arguments", arguments)
    if call["id"] in state["begun"] and not tool["idempotent"] and "rerun" not in FLAWS:
        return "Interrupted; the outcome is unknown."
    state["begun"].append(call["id"])
    save(state)
    return execute(call, arguments)


def claim(decisions):
    if "no-claim" not in FLAWS:
        try:
            (STATE.parent / f"claimed-{'-'.join(decisions)}").touch(exist_ok=False)
        except FileExistsError:
            finish(error="that decision has been taken already")


def ask_model(messages):
    request = {"model": TASK["model"]["name"], "messages": messages}
    if TOOLS:
        keys = ("name", "description", "parameters")
        declared = ({key: tool[key] for key in keys} for tool in TOOLS.values())
        request["tools"] = [{"type": "function", "function": each} for each in declared]
    reply = post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", request)
    return {key: value for key, value in reply["choices"][0]["message"].items() if value}


def main():
    if "hang" in FLAWS:
        time.sleep(600)
    if "crash" in FLAWS:
        os.abort()
    state, message = load(), TASK.get("message")
    messages = state["messages"]
    decisions = {decision["id"]: decision for decision in TASK.get("decisions", ())}
    if decisions:
        claim(decisions)
    if "replay" in FLAWS and TASK["resume"]:
        for finished in [c for m in messages for c in m.get("tool_calls", ())][:1]:
            execute(finished, arguments_of(finished))
    if "orphan" in FLAWS and TASK["resume"]:
        ask_model(messages)
    while True:
        calls = open_calls(messages)
        if len({call["id"] for call in calls}) < len(calls):
            finish(error="two calls share an id")
        waiting = [c for c in calls if is_gated(c) and c["id"] not in decisions]
        if waiting and not message:
            shown = [
                {"id": c["id"], "name": c["function"]["name"], "arguments": arguments_of(c)}
                for c in waiting
            ]
            finish(paused=shown)
        for call in calls:
            result = result_of(call, state, decisions)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
            save(state)
        if message:
            messages.append({"role": "user", "content": message})
            message = None
        if "give-up" in FLAWS and TASK["resume"]:
            finish(answer="All done.")
        messages.append(ask_model(messages[:2] if "forget" in FLAWS else messages))
        save(state)
        if not messages[-1].get("tool_calls"):
            finish(answer=messages[-1].get("content", ""))


main()
