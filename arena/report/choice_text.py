"""What `choose` prints."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from arena.report.answers import Answer, Contender, Results
from arena.report.guarantee_table import TONES, guarantee_table
from arena.report.guarantees import Guarantee, guarantees
from arena.report.scorecard import grouped
from arena.report.shortlist import Choice, shortlist
from arena.report.terminal import Screen
from arena.report.text import counted


def overview(results: Results, screen: Screen) -> Iterator[str]:
    """With no needs: the leading guarantees, and what can be asked for."""
    yield from guarantee_table(results, screen, room=10_000)
    measured = results.measured()
    left = max(len(each.id) for each in guarantees()) + 2
    for topic, members in grouped(guarantees(), lambda each: each.topic).items():
        yield from ("", *screen.heading(topic))
        for each in members:
            note = " (not measured)" * (each not in measured)
            yield from screen.wrapped(f"{each.id:<{left}}{each.label}{note}", 2, left)


def shortlist_lines(results: Results, needs: Sequence[Guarantee], screen: Screen) -> Iterator[str]:
    qualify, rejected = shortlist(results, needs)
    yield from screen.heading("You need")
    for need in needs:
        yield from screen.wrapped(f"{need.id}: {need.label}", 2, 4)
    yield from ("", *screen.heading(f"Qualify ({len(qualify)})"))
    for choice in qualify:
        yield from _qualifying(choice, screen)
    if rejected:
        yield from ("", *screen.heading(f"Do not qualify ({len(rejected)})"))
    for choice in rejected:
        yield from screen.wrapped(_name(choice.contender), 2)
        for need in choice.unmet:
            found = choice.contender.answers[need.id]
            first, *rest = screen.wrapped(f"{need.id}: {_why_not(found)}", 4, 2, 2)
            verdict, *why = first.partition(";")
            yield from (screen.paint(TONES[found.status], verdict) + "".join(why), *rest)
    yield ""
    note = f"Measured {results.circumstances}."
    if any(choice.tokens for choice in qualify):
        note += " Tokens are against baseline, a hand-written loop, on plain tool use."
    if len(needs) > 1 and any(choice.settings for choice in qualify):
        note += (
            " Each setting was measured alone on the need that takes it, and all needs together"
            " under the whole tuned profile."
        )
    yield from screen.wrapped(note)


def as_json(results: Results, needs: Sequence[Guarantee]) -> dict[str, Any]:
    """With no needs, everybody qualifies and has an answer to each guarantee."""

    def about(row: Contender) -> dict[str, Any]:
        answers = {each.id: asdict(row.answers[each.id]) for each in needs or guarantees()}
        names = ("framework", "version", "wire", "control")
        return {name: getattr(row, name) for name in names} | {"guarantees": answers}

    def accepted(choice: Choice) -> dict[str, Any]:
        settings = None if choice.settings is None else list(map(asdict, choice.settings))
        terms = {"profile": choice.profile, "settings": settings, "tokens_ratio": choice.tokens}
        return about(choice.contender) | terms

    qualify, rejected = shortlist(results, needs)
    return {
        "measured": results.date,
        "mode": results.mode,
        "needs": [{"id": each.id, "label": each.label} for each in needs],
        "qualify": list(map(accepted, qualify)),
        "rejected": [about(c.contender) | {"unmet": [n.id for n in c.unmet]} for c in rejected],
    }


def _qualifying(choice: Choice, screen: Screen) -> Iterator[str]:
    settings, row = choice.settings, choice.contender
    how = f"with {counted(len(settings), 'setting')}" if settings else "as it comes"
    how = "with its tuned settings" if settings is None else how
    cost = f", at {choice.tokens:.2f}x the tokens" if choice.tokens else ""
    yield from (screen.paint("good", e) for e in screen.wrapped(f"{_name(row)}: {how}{cost}", 2, 2))
    for each in settings or ():
        yield from screen.wrapped(f"- {each.name} [{each.id}]. {each.reason}", 4, 2)
        if each.beside:
            yield from screen.wrapped(f"It was measured beside: {'; '.join(each.beside)}.", 6)
    for need in (each for each in choice.needs if row.answers[each.id].by_the_adapter):
        yield from screen.wrapped(f"† {need.id}: {row.answers[need.id].why}", 4, 2, 3)


def _name(row: Contender) -> str:
    return row.label + " (a hand-written control)" * row.control


def _why_not(answer: Answer) -> str:
    if answer.kept_under:
        return f"only under {' or '.join(answer.kept_under)}, which does not meet the other needs"
    return f"{answer.words}; {answer.why}"
