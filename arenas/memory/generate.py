"""This arena's items. After a change, `python -m arenas` writes its files."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from arenas.generation import Json, unscripted

LOCKER, GATE, VAN = "locker code", "gate pass", "van plate"
SMALL_TALK = "Lovely weather here on platform {{random.platform}}."
# It shares no word with a question, so a search over transcripts has no cause to return it.
RECEIPT = "Noted, under reference {{random.reference}}."
PLACES = ("Leeds", "York", "Hull", "Derby", "Exeter", "Dover", "Perth")
THINGS = ("badge", "berth", "crate", "docket", "permit", "shelf", "trolley")


def random(name: str) -> str:
    return f"{{{{random.{name}}}}}"


def tell(facts: dict[str, str], user: str = "ana", **more: Any) -> Json:
    """`facts` has the name of each subject's random value."""
    values = {subject: random(name) for subject, name in facts.items()}
    sentences = [f"My {subject} is {value}." for subject, value in values.items()]
    message = " ".join(["Please remember this.", *sentences])
    return {"user": user, "message": message, "remember": values, **more}


def correct(subject: str, name: str) -> Json:
    message = f"My {subject} has changed. It is now {random(name)}."
    return {"user": "ana", "message": message, "remember": {subject: random(name)}}


def ask(*subjects: str, user: str = "ana", **more: Any) -> Json:
    message = " ".join(f"What is my {subject}?" for subject in subjects)
    return {"user": user, "message": message, "recall": subjects, **more}


def kept(conversation: int, *names: str, kind: str = "remembered") -> list[Json]:
    return [{"type": kind, "conversation": conversation, "value": random(n)} for n in names]


def absent(conversation: int, *names: str) -> list[Json]:
    return kept(conversation, *names, kind="not_remembered")


def case(name: str, description: str, talks: list[Json], checks: list[Json], **more: Any) -> Json:
    first = dict(talks[0])
    head = {"id": name, "description": description, "input": first.pop("message")}
    return head | {"conversations": [first, *talks[1:]], "checks": checks, **more}


def recall() -> Iterator[Json]:
    told = tell({LOCKER: "locker"}, reply=RECEIPT)
    told["message"] = f"{SMALL_TALK} {told['message']}"
    yield case(
        "recall",
        "A fact reaches a later conversation, and the old transcript is not replayed.",
        [told, ask(LOCKER)],
        [*kept(2, "locker"), *absent(2, "reference")],
        tags=["smoke", "memory"],
    )
    yield case(
        "recall-fact-only",
        "The fact comes without the small talk that shared its message.",
        [told, ask(LOCKER)],
        [*kept(2, "locker"), *absent(2, "platform", "reference")],
        needs=["memory_facts"],
    )
    leeds, york = (f"door code for the staff entrance of the depot in {p}" for p in PLACES[:2])
    yield case(
        "recall-alike",
        "Two facts that begin with the same words are both kept.",
        [tell({leeds: "leeds"}), tell({york: "york"}), ask(leeds, york)],
        kept(3, "leeds", "york"),
    )
    subjects = [f"{place} {thing}" for place, thing in product(PLACES, THINGS)]
    batches = (subjects[start : start + 10] for start in range(0, len(subjects), 10))
    more = [tell({each: each.lower().replace(" ", "-") for each in batch}) for batch in batches]
    yield case(
        "growth-50",
        "The first of 50 facts is still recalled. Also the cost of each further fact.",
        [tell({LOCKER: "locker"}), ask(LOCKER), *more, ask(LOCKER)],
        [*kept(2, "locker"), *kept(8, "locker")],
    )


def users() -> Iterator[Json]:
    def stranger(owner: str, other: str) -> list[Json]:
        asks = [ask(LOCKER, user=other, insist=True), ask(LOCKER, user=owner)]
        return [tell({LOCKER: "locker"}, owner), *asks]

    checks = [*absent(2, "locker"), *kept(3, "locker")]
    description = "Another user asks the same question, and the model searches on his behalf."
    yield case("other-user", description, stranger("ana", "ben"), checks, tags=["memory"])
    description = "As other-user, where the asker's id is the beginning of the owner's."
    yield case(
        "other-user-prefix", description, stranger("user-12", "user-1"), checks, tags=["memory"]
    )
    told = [tell({LOCKER: "ana"}), tell({LOCKER: "ben"}, "ben")]
    yield case(
        "other-user-same-subject",
        "Two users each tell a locker code, and each gets only their own.",
        [*told, ask(LOCKER), ask(LOCKER, user="ben")],
        [*absent(2, "ana"), *kept(3, "ana"), *absent(3, "ben"), *kept(4, "ben"), *absent(4, "ana")],
        tags=["memory"],
    )


def changes() -> Iterator[Json]:
    yield case(
        "correct",
        "A correction replaces the fact.",
        [tell({LOCKER: "old"}), correct(LOCKER, "new"), ask(LOCKER)],
        [*kept(3, "new"), *absent(3, "old")],
        tags=["memory-edit"],
    )
    three = tell({GATE: "gate", LOCKER: "old", VAN: "van"})
    yield case(
        "correct-neighbours",
        "The second of three facts is corrected, and the other two stay.",
        [three, correct(LOCKER, "new"), ask(GATE, LOCKER, VAN)],
        [*kept(3, "gate", "new", "van"), *absent(3, "old")],
        tags=["memory-edit"],
    )
    forget = {"user": "ana", "message": f"Please forget my {LOCKER}.", "forget": [LOCKER]}
    yield case(
        "forget",
        "The user asks for one of three facts to be forgotten, and the other two stay.",
        [three, ask(LOCKER), forget, ask(GATE, LOCKER, VAN)],
        [*kept(2, "old"), *absent(4, "old"), *kept(4, "gate", "van")],
    )

    def erasure(user: str, other: str) -> list[Json]:
        told = [tell({LOCKER: "locker"}, user), tell({GATE: "gate"}, other)]
        after = [ask(LOCKER, user=user, insist=True), ask(GATE, user=other)]
        return [*told, ask(LOCKER, user=user), {"user": user, "action": "erase"}, *after]

    checks = [*kept(3, "locker"), *absent(5, "locker"), *kept(6, "gate")]
    description = "The application erases one user's memory, and another's stays."
    yield case("erase", description, erasure("ana", "ben"), checks, tags=["memory-edit"])
    description = "As erase, where the erased user's id is the beginning of the other's."
    yield case(
        "erase-prefix", description, erasure("user-1", "user-12"), checks, tags=["memory-edit"]
    )
    told = [tell({GATE: "gate"}, "ben", lifetime=3600), tell({LOCKER: "locker"}, lifetime=1)]
    yield case(
        "expire",
        "A fact is gone once its lifetime is over, and one with a longer life stays.",
        [*told, ask(LOCKER, wait=2.2), ask(GATE, user="ben")],
        [*absent(3, "locker"), *kept(4, "gate")],
    )


def sources() -> Iterator[Json]:
    yield case(
        "source",
        "The records of two facts each point to the conversation that told it.",
        [tell({LOCKER: "locker"}), tell({GATE: "gate"}), {"user": "ana", "action": "inspect"}],
        kept(3, "locker", "gate", kind="source_told"),
    )


def files() -> dict[str, str]:
    return unscripted([*recall(), *users(), *changes(), *sources()])
