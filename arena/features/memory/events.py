"""What is seen of a memory."""

from collections.abc import Iterator

from arena.history.events import Event
from arena.history.record import History
from arena.judge.phrases import brief


class ConversationBegan(Event):
    """What follows, up to the next of these, is one of the item's `conversations`."""

    number: int
    user: str
    session: str
    action: str
    message: str = ""

    def told(self, history: History) -> Iterator[tuple[str, str]]:
        what = f"the application asks to {self.action} the memory of {self.user}"
        if self.action == "chat":
            what = f"{self.user} says {brief(self.message, 2000)}"
        yield "user", f"conversation {self.number}: {what}"


class Embedded(Event):
    """A request for embeddings, on an item with `conversations`."""

    texts: int

    def told(self, history: History) -> Iterator[tuple[str, str]]:
        yield "model", f"embeds {self.texts} text{'s' * (self.texts > 1)}"
