"""Vices that show only where two or three things meet. They measure the explorer."""

import json
import sys

from agent import arguments_of
from mutants import VICES, Vice


class EditLostOnRetry(Vice):
    """A call that is tried again after a kill gets the model's arguments, not the approver's."""

    def result_of(self, call):
        self.retried = call["id"] in self.state["begun"]
        return super().result_of(call)

    def execute(self, call, arguments):
        return super().execute(call, arguments_of(call) if self.retried else arguments)


class AsciiStore(Vice):
    """Its store cannot hold the arguments of a call that are not ASCII."""

    def load(self):
        super().load()
        for call in self.open_calls():
            text = json.dumps(arguments_of(call), ensure_ascii=False)
            call["function"]["arguments"] = text.encode("ascii", "replace").decode()


class NoSpreadsForward(Vice):
    """A no also refuses the calls after it in that reply, even one that was approved."""

    def answer_calls(self, calls):
        self.refused = False
        super().answer_calls(calls)

    def result_of(self, call):
        result = "Refused." if self.refused and self.is_gated(call) else super().result_of(call)
        self.refused |= result == "Refused."
        return result


class RetryTheResumedStep(Vice):
    """When the provider fails after an approval, it starts again from the approved call."""

    def failed(self, reason):
        if self.decisions and self.messages[-1]["role"] == "tool":
            while self.messages[-1]["role"] == "tool":
                self.state["begun"] = []
                self.messages.pop()
            self.answer_calls(self.open_calls())
        super().failed(reason)


class YesOutlivesItsTurn(Vice):
    """In a later turn, a tool that was once approved no longer asks."""

    def is_gated(self, call):
        turn = max(n for n, each in enumerate(self.messages) if each["role"] == "user")
        earlier = (one for each in self.messages[:turn] for one in each.get("tool_calls", ()))
        trusted = {
            one["function"]["name"] for one in earlier if one["id"] in self.state["acted_on"]
        }
        return super().is_gated(call) and call["function"]["name"] not in trusted


if __name__ == "__main__":
    type("Mutant", tuple(VICES[name] for name in sys.argv[1:]), {})(json.load(sys.stdin)).run()
