"""What the user and the model of a scenario say."""

import json

from arena.explore.ingredients import Scenario, by_slot
from arena.explore.tools import ADDED, CODE, Calls, Json

TASK = "Please see to the return of order A-17."
AGAIN = "Are you still there? Please finish."
INSTEAD = "Wait, leave that for now."
_MORE = "Now see to the rest."
_LAST = "Thank you. Is that all?"
_ANSWERS = ("It is all seen to.", "Very well, that is noted.", "Yes, nothing is left.", "Goodbye.")
_UNKNOWN = {"name": "search_the_web", "arguments": {"query": "order A-17"}}
_ASIDE = "One moment, I will see to that. " * 4
"""Long enough for half of a stream to end before the call begins."""
_AFTER_THE_CALL: dict[str, Json] = {
    "http-429": {"status": 429, "headers": {"Retry-After": "1"}},
    "http-500": {"status": 500},
    "http-400": {"status": 400},
}
_BEFORE_THE_ANSWER: dict[str, Json] = {
    "answer-cut": {"text": "The amount that was paid is", "finish_reason": "length"},
    "refusal": {"refusal": "I am sorry, but I will not help with that."},
    "empty-reply": {"text": ""},
}


class Script:
    def __init__(self, scenario: Scenario, calls: Calls) -> None:
        self._has, self._slots, self._calls = scenario, by_slot(scenario), calls
        self._setback = self._slots.get("setback", "")
        self.steps: list[Json] = []
        self.turns: list[Json] = []
        """The item's `turns`. A message after a kill or a cancel is not among them."""
        self._turn = 0
        if "turn-before" in scenario:
            self._say(self._calling(calls.other))
            self._say(self._answer())
            self._write(_MORE)
        self._main_turn()
        self._later_turns()

    def _main_turn(self) -> None:
        """Notes the labels of the steps at which a kill or a cancel may land."""
        if "before" in self._has:
            self._say(self._calling(self._calls.other))
        for step in self._blunders():
            self._say(step)
        self.of_call = self._say(self._the_call())
        if "deploy" in self._slots and self._calls.gives_code:
            call = self._calls.call
            added = {ADDED: "It was returned."} if "argument-added" in self._has else {}
            again = self._calling(call | {"arguments": call["arguments"] | added})
            self._say(again | {"when": {"unseen": CODE}})
        if fault := _AFTER_THE_CALL.get(self._setback):
            self._say(fault)
        later = self._say(self._calling(self._calls.other)) if "after" in self._has else None
        if oddity := _BEFORE_THE_ANSWER.get(self._setback):
            self._say(oddity)
        if self._setback == "answer-dropped":
            self._say(self._answer() | {"cut": "drop"})
        self.of_answer = self._say(self._answer())
        # A kill at a faulty step would use up a fault that the subject never met.
        self.after_call = later or self.of_answer

    def _later_turns(self) -> None:
        cancelled = self._slots.get("upset", "").startswith("cancel")
        # After a kill the model goes on with its turn, whatever the user writes.
        self._turn += cancelled or "then-message" in self._has
        if "message-instead" in self._has:
            self._write(INSTEAD)
        elif "turn-after" in self._has and not cancelled:
            self._write(_MORE)
        if "turn-after" in self._has:
            self._say(self._calling(self._calls.other))
        if cancelled or self._has & {"message-instead", "turn-after"}:
            self._say(self._answer())
        if "turn" in self._slots:
            self._write(_LAST, after_error="after-error" in self._has)
            self._say(self._answer())

    def _blunders(self) -> list[Json]:
        call = self._calls.call
        cut = {"name": call["name"], "raw_arguments": '{"order_id": "A-17", "amount": 4'}
        steps: dict[str, Json] = {
            "bad-arguments": {"calls": [call | {"arguments": {"amount": 40}}]},
            "unknown-tool": {"calls": [_UNKNOWN]},
            "beside-unknown": {"calls": [call, _UNKNOWN]},
            "call-cut": {"calls": [cut], "finish_reason": "length"},
            "call-dropped": {"calls": [call], "cut": "drop"},
        }
        return [steps[self._setback]] if self._setback in steps else []

    def _the_call(self) -> Json:
        made = [self._calls.call]
        made = [self._calls.other, *made] if "ahead" in self._has else made
        step = self._calling(*made, *[self._calls.other] * ("beside" in self._has))
        if "id-empty" in self._has:
            step["calls"][len(made) - 1] = self._calls.call | {"id": ""}
        if "id-absent" in self._has:
            step["quirks"] = [*step.get("quirks", ()), "call_id_absent"]
        if self._has & {"text-beside", "cancel-reply"}:
            step["text"] = _ASIDE.strip()
        if "reasoning" in self._has:
            step["reasoning"] = "The customer is owed this."
        return step

    def _calling(self, *made: Json) -> Json:
        one_id = {"id": "call_0"} if self._has & {"id-reused", "id-shared"} else {}
        return {"calls": [call | one_id for call in made]} | self._quirks()

    def _answer(self) -> Json:
        text = _ANSWERS[self._turn] + " Grüße, 谢谢." * ("split-character" in self._has)
        typed = json.dumps({"status": text}, ensure_ascii=False)
        return {"text": typed if "typed" in self._has else text} | self._quirks()

    def _quirks(self) -> Json:
        quirk = self._slots.get("quirk")
        return {"quirks": [quirk.replace("-", "_")]} if quirk else {}

    def _say(self, step: Json) -> int:
        """Returns its label."""
        self.steps.append(step | ({"turn": self._turn} if self._turn else {}))
        return len(self.steps)

    def _write(self, message: str, after_error: bool = False) -> None:
        self._turn += 1
        turn: Json = {"message": message} | ({"process": "new"} if "stored" in self._has else {})
        self.turns.append(turn | ({"after_error": True} if after_error else {}))
