"""Plays each conversation in a new process and a new session."""

import asyncio
import uuid
from collections.abc import Iterable

from arena.endpoints.http import HttpRequest, Response
from arena.endpoints.routes import EMBEDDINGS, send_embeddings
from arena.errors import HarnessError, UsageError
from arena.features.memory.events import ConversationBegan, Embedded
from arena.features.memory.keys import Conversations
from arena.features.memory.model import MemoryModel
from arena.run.driver import Driver, Play
from arena.run.player import Player


class MemoryDriver(Driver[Conversations]):
    async def play(self, player: Player, rest: Play) -> None:
        history, steps = self.history, player.trial.entry.manifest.added.get("memory_steps", ())
        model = MemoryModel(self.item, history.seed, steps)
        self.speak = model.move
        for index, each in enumerate(self.keys.all):
            if index:
                await player.processes.retire()
            await asyncio.sleep(each.wait)
            model.begin(index)
            session, said = str(uuid.uuid4()), model.message
            history.add(
                ConversationBegan(history.now(), index + 1, each.user, session, each.action, said)
            )
            memory = {
                "user": each.user,
                "embedding_url": f"{player.url}/v1",
                "action": each.action,
                "query": ", ".join(
                    self.keys.told_before(index) if each.action == "inspect" else ()
                ),
                "lifetime": each.lifetime,
            }
            if await player.leg("start", input=said, session=session, memory=memory) != "answer":
                return
            if reason := model.unable():
                raise HarnessError(f"the scripted model cannot use this memory: {reason}")

    def directions(self, url: str) -> Iterable[str]:
        raise UsageError(
            f"{self.item.id} is several conversations, which a manifest's memory_steps answer; "
            "use `arena run -f DIR`"
        )

    async def route(self, path: str, request: HttpRequest, response: Response) -> bool:
        if (request.method, path) != ("POST", EMBEDDINGS):
            return False
        if texts := send_embeddings(request, response):
            self.history.add(Embedded(self.history.now(), texts))
        return True
