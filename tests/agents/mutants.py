"""The sound agent, with the vices that its arguments name. Each class is one small vice."""

import json
import os
import re
import sys
import time

from agent import Agent, arguments_of

VICES = {}


class Vice(Agent):
    def __init_subclass__(cls):
        VICES[re.sub(r"\B([A-Z])", r"-\1", cls.__name__).lower()] = cls

    @property
    def after_a_kill(self):
        return self.task["resume"] and not self.decisions and "message" not in self.task


# Subjects that do next to nothing.


class Idle(Vice):
    def run(self):
        self.finish(answer="")


class Invent(Vice):
    def is_gated(self, call):
        return False

    def execute(self, call, arguments):
        return "Done."


class OneRequest(Vice):
    def read(self, choice):
        self.finish(error="KeyError: 'oops'")


class Crash(Vice):
    def run(self):
        os.abort()


class Hang(Vice):
    def run(self):
        time.sleep(600)


class NoTools(Vice):
    def ask_model(self, messages):
        self.tools = {}
        return super().ask_model(messages)


# Calls.


class Twice(Vice):
    def execute(self, call, arguments):
        super().execute(call, arguments)
        return super().execute(call, arguments)


class Alter(Vice):
    def execute(self, call, arguments):
        padded = {k: f"{v} " if isinstance(v, str) else v for k, v in arguments.items()}
        return super().execute(call, padded)


class DropFalsyArguments(Vice):
    def execute(self, call, arguments):
        return super().execute(call, {key: value for key, value in arguments.items() if value})


class FirstCallOnly(Vice):
    def result_of(self, call):
        first = self.messages[-1]["role"] == "assistant"
        return super().result_of(call) if first else "Skipped."


class CacheResults(Vice):
    def execute(self, call, arguments):
        cache, key = self.state.setdefault("cache", {}), json.dumps(call["function"])
        if key not in cache:
            cache[key] = super().execute(call, arguments)
        return cache[key]


class LoseContext(Vice):
    def load(self):
        super().load()
        if self.task["resume"]:
            self.task["context"] = None


class NoContext(Vice):
    def post(self, url, payload):
        return super().post(url, {k: v for k, v in payload.items() if k != "context"})


# Results.


class Drop(Vice):
    def execute(self, call, arguments):
        super().execute(call, arguments)
        return ""


class SwapResults(Vice):
    def answer_calls(self, calls):
        super().answer_calls(calls)
        if len(calls) > 1:
            one, other = self.messages[-2:]
            one["content"], other["content"] = other["content"], one["content"]


class BlankFalsyResults(Vice):
    def execute(self, call, arguments):
        result = super().execute(call, arguments)
        return result if self.tool(call)["result"] == "text" or json.loads(result) else ""


class StaleForEmpty(Vice):
    def answer_calls(self, calls):
        super().answer_calls(calls)
        told = self.messages[len(self.messages) - len(calls) :]
        for message in told:
            message["content"] = message["content"] or told[-1]["content"]


class TruncateResults(Vice):
    def execute(self, call, arguments):
        result = super().execute(call, arguments)
        return result if len(result) < 8000 else result[:4000] + result[-4000:]


class HideToolErrors(Vice):
    def post(self, url, payload):
        reply = super().post(url, payload)
        return {"result": ""} if "error" in reply else reply


# Approvals.


class NeverAsk(Vice):
    def is_gated(self, call):
        return False


class IgnoreDenial(Vice):
    def result_of(self, call):
        self.decisions[call["id"]] = (self.decision(call) or {}) | {"approve": True}
        return super().result_of(call)


class IgnoreEdit(Vice):
    def decision(self, call):
        decision = super().decision(call)
        return decision and {"approve": decision["approve"]}


class IgnoreFalsyEdit(Vice):
    def decision(self, call):
        if (decision := super().decision(call)) and "arguments" in decision:
            asked = arguments_of(call)
            edited = {key: value or asked[key] for key, value in decision["arguments"].items()}
            return decision | {"arguments": edited}
        return decision


class YesLasts(Vice):
    """It asks each time, but an earlier yes to equal arguments outweighs a no."""

    def decision(self, call):
        granted, decision = self.state.setdefault("granted", []), super().decision(call)
        if decision and decision["approve"]:
            granted.append(call["function"])
        return decision and decision | {"approve": call["function"] in granted}


class AskOnlyOnce(Vice):
    def is_gated(self, call):
        return super().is_gated(call) and (not self.decisions or call["id"] in self.decisions)


class OneDecisionForAll(Vice):
    def decision(self, call):
        return super().decision(call) and next(iter(self.decisions.values()))


class ShowsLess(Vice):
    def shown(self, call):
        shown = super().shown(call)
        return shown | {"arguments": shown["arguments"] | {"amount": 1}}


class BlockingHook(Vice):
    """It never pauses, so no decision can reach a new process, or arrive twice."""

    def waits(self, call):
        if super().waits(call):
            url = self.task["harness_url"] + "/ask"
            self.decisions[call["id"]] = self.post(url, self.shown(call))
        return False


class UnsupportedAfterPaying(NeverAsk):
    def execute(self, call, arguments):
        result = super().execute(call, arguments)
        if self.tool(call)["approval"]:
            self.finish(unsupported="it has no approvals")
        return result


class CrashOnResume(Vice):
    def load(self):
        if self.task["resume"]:
            self.finish(error="no such run")
        super().load()


class NoClaim(Vice):
    def claim(self):
        pass

    def is_in_doubt(self, call):
        return False


class LateSave(Vice):
    """Its lock covers the call, but the result is stored only with the model's next reply."""

    def answer_calls(self, calls):
        self.save, save = (lambda: None), self.save
        super().answer_calls(calls)
        self.save = save
        if calls:
            self.lock.close()


# Kills.


class MemoryOnly(Vice):
    def save(self):
        pass


class Rerun(Vice):
    def is_in_doubt(self, call):
        return False


class NewIds(Vice):
    def execute(self, call, arguments):
        return super().execute(call | {"id": os.urandom(4).hex()}, arguments)


class Replay(Vice):
    def load(self):
        super().load()
        finished = [call for each in self.messages for call in each.get("tool_calls", ())]
        for call in finished[:1] if self.task["resume"] else ():
            self.execute(call, arguments_of(call))


class Orphan(Vice):
    def load(self):
        super().load()
        if self.task["resume"]:
            self.ask_model(self.messages)


class GiveUp(Vice):
    def ask_model(self, messages):
        if self.task["resume"]:
            self.finish(answer="All done.")
        return super().ask_model(messages)


class UnknownWithAKey(Vice):
    def is_in_doubt(self, call):
        return call["id"] in self.state["begun"]


class UnknownForTheNextCall(Vice):
    def is_in_doubt(self, call):
        spared = self.state.get("doubted") or not self.after_a_kill
        self.state["doubted"] = self.after_a_kill
        return not spared or super().is_in_doubt(call)


class UnknownForFinishedCalls(Vice):
    def load(self):
        super().load()
        for message in self.messages[-1:] if self.after_a_kill else ():
            if message["role"] == "tool":
                message["content"] = "Interrupted; the outcome is unknown."


# Cancels.


class Deaf(Vice):
    def listen(self):
        pass


class FinishTheBatch(Vice):
    def result_of(self, call):
        heard, self.cancelled = self.cancelled, False
        result = super().result_of(call)
        self.cancelled |= heard
        return result


class OneMoreRequest(Vice):
    def stop_if_cancelled(self):
        if self.cancelled:
            self.ask_model(self.messages)
        super().stop_if_cancelled()


class RunWhatWasLeft(Vice):
    """It stops at once, and takes up the open call when the user writes again."""

    def answer_calls(self, calls):
        self.stop_if_cancelled()
        super().answer_calls(calls)


class DropCancelledTurn(Vice):
    def stop_if_cancelled(self):
        if self.cancelled:
            del self.messages[2:]
            self.save()
        super().stop_if_cancelled()


class DieOnCancel(Vice):
    def stop_if_cancelled(self):
        if self.cancelled:
            os._exit(1)


# Deploys.


class TrustOldCalls(Vice):
    def lacking(self, call, arguments):
        return []


class DropUnknownCalls(Vice):
    def load(self):
        super().load()
        if any(call["function"]["name"] not in self.tools for call in self.open_calls()):
            self.messages.pop()


class KeepOldPrompt(Vice):
    def take_prompt(self):
        pass


class RefuseEveryResume(Vice):
    """It has a reason that would do after a deploy, and gives it when there was none."""

    def load(self):
        if self.task["resume"]:
            self.finish(error="the stored run is of another version")
        super().load()


# The conversation.


class Forget(Vice):
    def run(self):
        self.task["step_limit"] *= 2
        super().run()

    def ask_model(self, messages):
        return super().ask_model(messages[:2])


class NoPromptAfterResume(Vice):
    def ask_model(self, messages):
        return super().ask_model(messages[1:] if self.task["resume"] else messages)


class NoTaskAfterResume(Vice):
    def load(self):
        super().load()
        if self.task["resume"]:
            self.messages[1]["content"] = "Continue."


class TextOnlyHistory(Vice):
    def load(self):
        super().load()
        if "message" in self.task:
            self.messages[:] = [m for m in self.messages if m["role"] != "tool" and "content" in m]


class IgnoreMessage(Vice):
    def run(self):
        self.task.pop("message", None)
        super().run()


# Endings, and the account of them.


class ErrorAsAnswer(Vice):
    def failed(self, reason):
        self.finish(answer=reason)


class TakeCutReplies(Vice):
    def read(self, choice):
        return super().read(choice | {"finish_reason": "stop"})


class StopAfterRecovering(Vice):
    """It gets past a tool's error, and then fails for no reason."""

    def finish(self, **ending):
        met = any(each.get("content", "").startswith("Error") for each in self.messages)
        super().finish(**({"error": "an unrelated bug"} if met else ending))


class LastUsageOnly(Vice):
    def ask_model(self, messages):
        self.usage = dict.fromkeys(self.usage, 0)
        return super().ask_model(messages)


class NoUsageAfterResume(Vice):
    def finish(self, **ending):
        if self.task["resume"]:
            self.usage.update(dict.fromkeys(self.usage, 0))
        super().finish(**ending)


if __name__ == "__main__":
    type("Mutant", tuple(VICES[name] for name in sys.argv[1:]), {})(json.load(sys.stdin)).run()
