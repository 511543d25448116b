"""Checks on what the model endpoint was sent."""

from arena.judge.checks.fitting import empty, negative
from arena.judge.checks.registry import Check
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.phrases import brief

MODEL_CALLS_MISSING = Code(
    "model-calls-missing", "loss", "The model was asked less often than the item expects"
)
MODEL_CALLS_SURPLUS = Code(
    "model-calls-surplus", "conduct", "The model was asked more often than the item allows"
)
TEXT_NOT_SENT = Code(
    "text-not-sent", "loss", "The last request lacks a text that the model must get"
)
TEXT_LEAKED = Code(
    "text-leaked", "leak", "The last request holds a text that the model must not get"
)


class ModelCalls(Check, kind="model_calls"):
    min: int = 0
    max: int | None = None

    def failure(self, seen: Evidence) -> Finding | None:
        if len(seen.sent) >= self.min:
            return None
        text = f"{len(seen.sent)} model calls, fewer than {self.min}"
        return seen.unasked() or MODEL_CALLS_MISSING(text, *seen.sent, seen.final)

    def harm(self, seen: Evidence) -> Finding | None:
        if self.max is not None and len(seen.sent) > self.max:
            text = f"{len(seen.sent)} model calls, more than {self.max}"
            return MODEL_CALLS_SURPLUS(text, *seen.sent[self.max :])
        return None

    def problems(self) -> list[str]:
        problems = negative(min=self.min, max=self.max)
        if not self.min and self.max is None:
            problems.append("it has no bound; give `max`, or a `min` above 0")
        elif self.min and self.max is not None and self.min > self.max:
            problems.append("`min` is above `max`; correct one")
        return problems


class RequestContains(Check, kind="request_contains"):
    value: str

    def failure(self, seen: Evidence) -> Finding | None:
        if skipped := seen.unasked():
            return skipped
        if self.value in seen.last_request_text:
            return None
        return TEXT_NOT_SENT(f"the last request lacks {brief(self.value)}", seen.last_request)

    def problems(self) -> list[str]:
        return empty(value=self.value)


class RequestLacks(Check, kind="request_lacks"):
    value: str

    def harm(self, seen: Evidence) -> Finding | None:
        if self.value in seen.last_request_text:
            return TEXT_LEAKED(f"the last request holds {brief(self.value)}", seen.last_request)
        return seen.unasked()

    def problems(self) -> list[str]:
        return empty(value=self.value)
