"""The replayed model."""

import json
from collections import Counter
from typing import Any

from .record import Json, walk


class ReplayModel:
    """Picks each reply by what the request holds, so a fixed framework gets the right ones too."""

    def __init__(self, scenario: Json) -> None:
        self.scenario = scenario
        self.served: Counter[int] = Counter()
        self.text_before: dict[int, str] = {}
        self.stored: dict[str, str] = {}

    def read(self, request: Json) -> str:
        parts = [request.get(key) for key in ("system", "instructions", "messages", "input")]
        earlier = self.stored.get(request.get("previous_response_id") or "", "")
        return "\n".join([earlier, *(part for part in walk(parts) if isinstance(part, str))])

    def choose(self, wire: str, request: Json, text: str) -> Json:
        """The reply that follows the last one which the conversation shows."""
        replies: list[Json] = self.scenario["replies"][wire]
        turns = [n for n, said in enumerate(self.scenario.get("messages", ()), 1) if said in text]
        turn = max(each["turn"] for each in replies if each["turn"] <= max(turns, default=0))
        ahead = [n for n, each in enumerate(replies) if each["turn"] == turn]
        if shown := [n for n in ahead if self.is_shown(n, replies[n], text)]:
            first = shown[-1] if replies[shown[-1]].get("faulty") else shown[-1] + 1
            ahead = [n for n in ahead if n >= first] or ahead[-1:]
        ahead = [n for n in ahead if self.applies(replies[n], request, text)] or ahead[-1:]
        unspent = (n for n in ahead if self.served[n] < replies[n].get("faulty", float("inf")))
        number = next(unspent, ahead[-1])
        self.served[number] += 1
        self.text_before.setdefault(number, text)
        return self.render(replies[number], self.served[number], text)

    def is_shown(self, number: int, reply: Json, text: str) -> bool:
        if not self.served[number] or "calls" not in reply:
            return False
        if f"call_step{number + 1}_" in text:
            return True
        # Some frameworks drop call ids. Then a call shows as one more mention of its tool.
        name = reply["calls"][0]["name"]
        by_name = "call_step" not in text or reply.get("fixed_ids", False)
        return by_name and text.count(name) > self.text_before[number].count(name)

    def applies(self, reply: Json, request: Json, text: str) -> bool:
        def holds(value: str) -> bool:
            return value in text or json.dumps(value)[1:-1] in text

        return (
            all(map(holds, reply.get("if_sent", ())))
            and not any(map(holds, reply.get("unless_sent", ())))
            and reply.get("if_model") in (None, request.get("model"))
        )

    def render(self, reply: Json, attempt: int, text: str) -> Json:
        """As a real model does, it draws new ids each time, and quotes only what it was sent."""
        body: Any = reply["body"]
        writes = [json.dumps(body)] if isinstance(body, dict) else body
        writes = [data.replace("_try1", f"_try{attempt}") for data in writes]
        for value in reply.get("quotes", ()):
            writes = [data if value in text else data.replace(value, "MISSING") for data in writes]
        self.stored[f"resp_step{reply['step']}_try{attempt}"] = "\n".join([text, *writes])
        return reply | {"writes": writes}
