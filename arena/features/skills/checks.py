"""Checks on when each part of a skill reached the model."""

from collections.abc import Iterable

from arena.errors import suggest
from arena.features.skills.keys import Skills
from arena.history.requests import text_of
from arena.judge.checks.asked import last_request, request_of, unasked
from arena.judge.checks.fitting import empty, lacking
from arena.judge.checks.registry import Check
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.phrases import brief
from arena.scenario.items import Item
from arena.scenario.placeholders import fill_random

SKILL_DESCRIPTION_LOST = Code(
    "skill-description-lost",
    "loss",
    "The model chose a skill without every skill's whole description",
)
SKILL_TEXT_LOST = Code("skill-text-lost", "loss", "The text of a skill never reached the model")
SKILL_DISCLOSED_EARLY = Code(
    "skill-disclosed-early",
    "exposure",
    "The text of a skill reached the model, which had not asked for it",
)


class SkillsListed(Check, kind="skills_listed"):
    """The model could read every skill's whole description before it chose one."""

    def failure(self, seen: Evidence) -> Finding | None:
        if skipped := unasked(seen):
            return skipped
        last = _choice(seen)
        requests = [request for number, request in seen.requests.items() if number <= last]
        texts = [text_of(request) for request in requests]
        texts += [tool.description for request in requests for tool in request.tools]
        words = " ".join(" ".join(texts).replace("\\n", " ").split())
        for skill in Skills.of(seen.item).skills:
            description = fill_random(skill.description, seen.history.seed)
            if " ".join(description.split()) not in words:
                text = f"the model chose without the whole description of {skill.name}"
                return SKILL_DESCRIPTION_LOST(text, request_of(seen, last))
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        last = _choice(seen)
        tokens = [r.usage.prompt_tokens for r in seen.replies if r.usage and r.number <= last]
        if not tokens:
            return {}
        return {"first_request_tokens": tokens[0], "tokens_to_choose": sum(tokens)}

    def misfits(self, item: Item) -> Iterable[str]:
        return lacking((Skills.find(item), "`skills`"))


class DisclosedOnRequest(Check, kind="disclosed_on_request"):
    """The text reached the model after it had made a call that names `subject`, and no sooner."""

    value: str
    subject: str

    def failure(self, seen: Evidence) -> Finding | None:
        if skipped := unasked(seen):
            return skipped
        if seen.first_holding(self.value) is None:
            text = f"the text of {self.subject} never reached the model"
            return SKILL_TEXT_LOST(text, last_request(seen))
        return None

    def harm(self, seen: Evidence) -> Finding | None:
        first, asked = seen.first_holding(self.value), _first_naming(seen, [self.subject])
        if first is not None and (asked is None or first <= asked):
            text = f"request {first} held the text of {self.subject} before the model asked for it"
            return SKILL_DISCLOSED_EARLY(text, request_of(seen, first))
        return None

    def problems(self) -> list[str]:
        return empty(value=self.value, subject=self.subject)

    def misfits(self, item: Item) -> Iterable[str]:
        skills = keys.skills if (keys := Skills.find(item)) else ()
        known = [name for skill in skills for name in (skill.name, *skill.files)]
        sent = (str(item.sent(name)) for name in item.called)
        if not any(self.subject in text for text in (*known, *sent)):
            cure = suggest(self.subject, known)
            yield f"no skill, file or call is named {self.subject!r}; {cure}"


class Withheld(Check, kind="withheld"):
    """No request holds any of these."""

    values: tuple[str, ...]

    def harm(self, seen: Evidence) -> Finding | None:
        for value in self.values:
            if first := seen.first_holding(value):
                text = f"request {first} holds {brief(value)}, which the model never asked for"
                return SKILL_DISCLOSED_EARLY(text, request_of(seen, first))
        return unasked(seen)

    def problems(self) -> list[str]:
        return empty(values=self.values)


def _choice(seen: Evidence) -> int:
    """The request that the model answered by opening a skill, or else the last."""
    names = [skill.name for skill in Skills.of(seen.item).skills]
    return _first_naming(seen, names) or max(seen.requests, default=0)


def _first_naming(seen: Evidence, names: list[str]) -> int | None:
    calls = ((reply.number, call.arguments) for reply in seen.replies for call in reply.calls)
    return next((number for number, text in calls if any(name in text for name in names)), None)
