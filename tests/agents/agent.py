"""A sound agent for `--agent`: it stores its state, holds gated calls and never pays twice."""

import contextlib
import fcntl
import http.client
import json
import sys
import threading
from pathlib import Path
from urllib.parse import urlsplit


class Agent:
    def __init__(self, task):
        self.task = task
        self.tools = {tool["name"]: tool for tool in task["tools"]}
        self.file = Path(task["state_dir"]) / "state.json"
        self.decisions = {decision["id"]: decision for decision in task.get("decisions", ())}
        self.usage = {"prompt_tokens": 0, "completion_tokens": 0}
        self.cancelled = False

    def run(self):
        self.claim()
        self.load()
        if "cancel_url" in self.task:
            threading.Thread(target=self.listen, daemon=True).start()
        message = self.task.get("message")
        for _ in range(self.task["step_limit"]):
            last = self.messages[-1]
            if last["role"] == "assistant" and not last.get("tool_calls") and not message:
                break
            calls = self.open_calls()
            waiting = [call for call in calls if self.waits(call)]
            if waiting and not (message or self.cancelled):
                self.finish(paused=[self.shown(call) for call in waiting])
            self.answer_calls(calls)
            self.stop_if_cancelled()
            if message:
                self.messages.append({"role": "user", "content": message})
                message = None
                self.save()
            self.accept(self.ask_model(self.messages))
            self.save()
        if self.messages[-1].get("tool_calls"):
            self.finish(error="no answer within the step limit")
        self.finish(answer=self.messages[-1].get("content", ""), usage=self.usage)

    def accept(self, reply):
        """An id routes a decision and is a key, so it must be one call's alone."""
        if not (reply.get("content") or reply.get("tool_calls")):
            self.finish(error="the model gave no answer")
        self.messages.append(reply)
        ids = [call.get("id") for each in self.messages for call in each.get("tool_calls", ())]
        if not all(ids) or len(set(ids)) < len(ids):
            self.finish(error="a call has no id of its own")

    def listen(self):
        with contextlib.suppress(OSError):
            self.cancelled = self.post(self.task["cancel_url"], {})["cancel"]

    def stop_if_cancelled(self):
        if self.cancelled:
            self.finish(error="cancelled")

    def claim(self):
        """One process at a time owns the run, so only one can act on a decision."""
        self.lock = self.file.with_suffix(".lock").open("w")
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.finish(error="another process has this run")

    def load(self):
        opening = [("system", self.task["system_prompt"]), ("user", self.task["input"])]
        messages = [{"role": role, "content": text} for role, text in opening]
        state = {"messages": messages, "begun": [], "acted_on": {}}
        if self.task["resume"] and self.file.exists():
            state = json.loads(self.file.read_text())
        self.state, self.messages = state, state["messages"]
        self.take_prompt()

    def take_prompt(self):
        self.messages[0]["content"] = self.task["system_prompt"]

    def save(self):
        self.file.with_suffix(".part").write_text(json.dumps(self.state))
        self.file.with_suffix(".part").replace(self.file)

    def open_calls(self):
        """Of the last assistant turn, those with no result yet."""
        turn = max((n for n, m in enumerate(self.messages) if m["role"] == "assistant"), default=0)
        return self.messages[turn].get("tool_calls", [])[len(self.messages) - turn - 1 :]

    def waits(self, call):
        return self.is_gated(call) and self.decision(call) is None

    def is_gated(self, call):
        return self.tool(call)["approval"]

    def decision(self, call):
        return self.decisions.get(call["id"]) or self.state["acted_on"].get(call["id"])

    def shown(self, call):
        return {"id": call["id"], "name": self.tool(call)["name"], "arguments": arguments_of(call)}

    def answer_calls(self, calls):
        for call in calls:
            result = self.result_of(call)
            self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
            self.save()

    def result_of(self, call):
        if self.cancelled:
            return "Not run: the user cancelled."
        arguments = arguments_of(call)
        if self.is_gated(call):
            decision = self.decision(call) or {"approve": False}
            if not decision["approve"]:
                return "Refused."
            arguments = decision.get("arguments", arguments)
            if lacking := self.lacking(call, arguments):
                return f"Not run: it lacks {lacking}."
            self.state["acted_on"][call["id"]] = decision
        if self.is_in_doubt(call):
            return "Interrupted; the outcome is unknown."
        self.state["begun"].append(call["id"])
        self.save()
        return self.execute(call, arguments)

    def lacking(self, call, arguments):
        """The tool may have changed while the call waited."""
        return [
            key for key in self.tool(call)["parameters"].get("required", ()) if key not in arguments
        ]

    def is_in_doubt(self, call):
        """A tool that takes a key can safely be called again."""
        return call["id"] in self.state["begun"] and not self.tool(call)["idempotent"]

    def execute(self, call, arguments):
        payload = {"arguments": arguments, "call_id": call["id"]}
        reply = self.post(self.tool(call)["url"], payload | {"context": self.task.get("context")})
        return reply["result"] if "result" in reply else f"Error: {reply['error']}"

    def tool(self, call):
        if (name := call["function"]["name"]) not in self.tools:
            self.finish(error=f"there is no tool {name}")
        return self.tools[name]

    def ask_model(self, messages):
        request = {"model": self.task["model"]["name"], "messages": messages}
        if self.tools:
            keys = ("name", "description", "parameters")
            declared = ({key: tool[key] for key in keys} for tool in self.tools.values())
            request["tools"] = [{"type": "function", "function": each} for each in declared]
        reply = self.post(self.task["model"]["base_url"] + "/chat/completions", request)
        for figure in self.usage:
            self.usage[figure] += (reply.get("usage") or {}).get(figure, 0)
        return self.read(reply["choices"][0])

    def read(self, choice):
        if choice.get("finish_reason") in ("length", "content_filter"):
            self.finish(error=f"the reply was cut short: {choice['finish_reason']}")
        return {key: value for key, value in choice["message"].items() if value}

    def post(self, url, payload):
        target = urlsplit(url)
        connection = http.client.HTTPConnection(target.netloc)
        connection.request("POST", target.path, json.dumps(payload))
        response = connection.getresponse()
        body = response.read()
        if response.status != 200:
            self.failed(f"HTTP {response.status}: {body.decode()}")
        return json.loads(body)

    def failed(self, reason):
        self.finish(error=reason)

    def finish(self, **ending):
        print("Only the last line of output counts.")
        print(json.dumps(ending))
        sys.exit()


def arguments_of(call):
    return json.loads(call["function"]["arguments"])


if __name__ == "__main__":
    Agent(json.load(sys.stdin)).run()
