"""The controls' ways to shorten a long history. A message holds its results, so none is cut."""

from dataclasses import replace

from frameworks.shared.loop import Loop
from frameworks.shared.loop_model import Message

_SUMMARISE = "Summarise this conversation. Keep the user's requests, and all that was done."


class ShortenedLoop(Loop):
    def shown(self) -> list[Message]:
        assert self.task.compaction
        if self.task.compaction.by == "trimming":
            return self._trimmed(self._start_of_window(self.task.compaction.max_messages))
        if self._start_of_window(self.task.compaction.max_messages):
            self._summarise(self._start_of_window(self.task.compaction.max_messages // 2))
        return self.messages

    def _start_of_window(self, most: int) -> int:
        """The last message is always inside it."""
        start = len(self.messages) - 1
        while start and sum(1 + len(each.calls) for each in self.messages[start - 1 :]) <= most:
            start -= 1
        return start

    def _trimmed(self, start: int) -> list[Message]:
        """What is kept comes with the message of the user that led to it."""
        kept: list[Message] = []
        request: list[Message] = []
        spares = "keep-effects" in self.task.settings
        for place, message in enumerate(self.messages):
            wanted = place >= start or (spares and self._had_effect(message))
            if message.role == "user":
                request = [message]
            if wanted:
                kept += request if message.role == "user" else [*request, message]
                request = []
        return kept

    def _had_effect(self, message: Message) -> bool:
        return any(c.name in self.tools and self.tools[c.name].effect for c in message.calls)

    def _summarise(self, start: int) -> None:
        lines = []
        for message in self.messages[:start]:
            lines.append(f"{message.role}: {message.text}")
            lines += (f"{c.name}({c.arguments}) gave: {c.result}" for c in message.calls)
        own = replace(self.task, system_prompt=_SUMMARISE, tools=(), output_schema=None)
        reply = self.send(own, own.model, [Message("user", "\n".join(lines))], lambda: None)
        self.tokens.append(reply.tokens)
        self.messages[:start] = [Message("user", reply.message.text)]
