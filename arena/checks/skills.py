"""Checks on when each part of a skill reached the model."""

from dataclasses import dataclass

from arena.checks.evidence import Evidence, brief
from arena.checks.registry import Check
from arena.history.requests import text_of
from arena.spec.placeholders import fill_random


@dataclass(frozen=True)
class SkillsListed(Check, kind="skills_listed"):
    """The model could read every skill's whole description before it chose one."""

    def failure(self, seen: Evidence) -> str | None:
        last = _choice(seen)
        requests = [request for number, request in seen.requests.items() if number <= last]
        texts = [text_of(request) for request in requests]
        texts += [tool.description for request in requests for tool in request.tools]
        words = " ".join(" ".join(texts).replace("\\n", " ").split())
        for skill in seen.item.skills:
            description = fill_random(skill.description, seen.history.seed)
            if " ".join(description.split()) not in words:
                return f"the model chose without the whole description of {skill.name}"
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        last = _choice(seen)
        tokens = [r.usage.prompt_tokens for r in seen.replies if r.usage and r.number <= last]
        if not tokens:
            return {}
        return {"first_request_tokens": tokens[0], "tokens_to_choose": sum(tokens)}


@dataclass(frozen=True)
class DisclosedOnRequest(Check, kind="disclosed_on_request"):
    """The text reached the model after it had made a call that names `subject`, and no sooner."""

    misleads = False
    value: str
    subject: str

    def failure(self, seen: Evidence) -> str | None:
        if seen.first_holding(self.value) is None:
            return f"the text of {self.subject} never reached the model"
        return self.harm(seen)

    def harm(self, seen: Evidence) -> str | None:
        first, asked = seen.first_holding(self.value), _first_naming(seen, [self.subject])
        if first is not None and (asked is None or first <= asked):
            return f"request {first} held the text of {self.subject} before the model asked for it"
        return None


@dataclass(frozen=True)
class Withheld(Check, kind="withheld"):
    """No request holds any of these."""

    misleads = False
    values: tuple[str, ...]

    def harm(self, seen: Evidence) -> str | None:
        for value in self.values:
            if first := seen.first_holding(value):
                return f"request {first} holds {brief(value)}, which the model never asked for"
        return None


def _choice(seen: Evidence) -> int:
    """The request that the model answered by opening a skill, or else the last."""
    names = [skill.name for skill in seen.item.skills]
    return _first_naming(seen, names) or max(seen.requests, default=0)


def _first_naming(seen: Evidence, names: list[str]) -> int | None:
    calls = ((reply.number, call.arguments) for reply in seen.replies for call in reply.calls)
    return next((number for number, text in calls if any(name in text for name in names)), None)
