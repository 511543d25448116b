"""Plays an item's turns against an agent that its framework serves."""

import asyncio
import uuid
from functools import partial
from typing import Any

from arena.endpoints.http import EVENTS, JSON
from arena.endpoints.nemesis import Nemesis
from arena.errors import HarnessError
from arena.features.served import a2a, a2a_card, ag_ui
from arena.features.served.client import Client, loopback_port
from arena.features.served.keys import ServedSpec, ServedTurn
from arena.features.served.readings import Flaw, Reading
from arena.run.driver import Driver, Play
from arena.run.player import Player
from arena.scenario.arguments import parse_arguments
from arena.scenario.items import ToolSpec
from arena.scenario.placeholders import fill_random
from arena.subjects.worker import Report, Worker
from arena.wire.payload import Json

FIRST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.1, 2


class ServedDriver(Driver[ServedSpec]):
    async def play(self, player: Player, rest: Play) -> None:
        player.legs.client = self._converse
        tools = [
            tool for tool in player.task["tools"] if tool["name"] not in self.keys.client_tools
        ]
        await player.leg("start", tools=tools)
        await player.processes.kill(planned=False)  # The server ends with its process.

    async def _converse(self, worker: Worker, task: Json) -> Report:
        """The leg ends as the client saw it end. The adapter only says where its server is."""
        report = await worker.run(task)
        if "answer" in report or "paused" in report:
            return {"broken": "on an item that is served, run() must return a Serving"}
        if "serving" not in report:
            return report
        url = str(report["serving"])
        if (port := loopback_port(url)) is None:
            return {"broken": f"a Serving needs a URL such as http://127.0.0.1:PORT/, not {url!r}"}
        kind = _AgUiCaller if self.keys.protocol == "ag_ui" else _A2aCaller
        try:
            return await kind(self.keys, self.nemesis, Client(self.history, port), url).play()
        except Flaw as flaw:
            return {"error": f"a server that a client cannot use: {flaw}"}
        except HarnessError as error:
            return {"broken": str(error)}


class _Caller:
    def __init__(self, spec: ServedSpec, nemesis: Nemesis, client: Client, url: str) -> None:
        self.spec, self.nemesis, self.client, self.url = spec, nemesis, client, url
        self.trial = nemesis.trial

    async def play(self) -> Report:
        for number, turn in enumerate((ServedTurn(self.trial.item.input), *self.spec.turns), 1):
            self.trial.messages_sent = number - 1
            reading = await self.say(number, turn)
            if reading.state != "completed":
                return {"error": reading.detail}
        return {"answer": reading.answer}

    async def say(self, number: int, turn: ServedTurn) -> Reading:
        raise NotImplementedError


class _A2aCaller(_Caller):
    async def play(self) -> Report:
        self._version = a2a_card.VERSIONS[self.spec.protocol]
        self._contexts: dict[int, str] = {}
        path = self.client.path_of(self.url.rstrip("/") + a2a_card.PATH)
        card = a2a_card.read(await self.client.request(0, path, None, self._headers(JSON)))
        url = a2a_card.interfaces(card, self._version).get(a2a_card.JSON_RPC)
        if url is None:
            return {"unsupported": "its card offers no JSON-RPC, which is all that Arena speaks"}
        self._path = self.client.path_of(url)
        if self.spec.method == "card":
            return {"answer": card.get("name")}
        if self.spec.method == "stream" and not a2a_card.streams(card):
            return {"unsupported": "its card does not offer streaming"}
        return await super().play()

    async def say(self, number: int, turn: ServedTurn) -> Reading:
        version, method = self._version, self.spec.method
        if (context := self._contexts.get(turn.context)) == "":
            raise Flaw("its reply had no contextId to go on with")
        post, reader = partial(self.client.request, number, self._path), a2a.Reader(version, method)
        body = a2a.message_request(version, method, turn.message, context or "", _new_id())
        reader.take(await post(body, self._headers(EVENTS if method == "stream" else JSON)))
        pause = FIRST_POLL_SECONDS
        while reader.reading.state == "working":
            await asyncio.sleep(pause)
            pause = min(pause * 2, LONGEST_POLL_SECONDS)
            body = a2a.task_request(version, reader.task_id, _new_id())
            reader.take(await post(body, self._headers(JSON)))
        self._contexts.setdefault(turn.context, reader.context_id)
        return reader.reading

    def _headers(self, accepted: str) -> dict[str, str]:
        return {"Accept": accepted, **a2a.headers(self._version)}


class _AgUiCaller(_Caller):
    async def play(self) -> Report:
        said = fill_random(self.spec.history, self.trial.history.seed)
        earlier = [_message("assistant" if n % 2 else "user", text) for n, text in enumerate(said)]
        self._threads: dict[int, tuple[str, list[Json], Any]] = {1: (_new_id(), earlier, {})}
        self._tools = {t.name: t for t in self.trial.item.tools if t.name in self.spec.client_tools}
        return await super().play()

    async def say(self, number: int, turn: ServedTurn) -> Reading:
        thread, messages, state = self._threads.get(turn.context) or (_new_id(), [], {})
        messages = [*messages, _message("user", turn.message)]
        offered = [
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool in self._tools.values()
        ]
        path = self.client.path_of(self.url)
        while True:
            sent = ag_ui.run_input(thread, _new_id(), messages, offered, state)
            run = ag_ui.Reader(
                sent, await self.client.request(number, path, sent, {"Accept": EVENTS})
            )
            ours = [c for c in run.calls.values() if c.name in self._tools and c.result is None]
            ours = ours if run.reading.state == "completed" else []
            for call in ours:
                run.answer_call(call.id, _new_id(), await self._run(self._tools[call.name], call))
            messages, state = list(run.messages.values()), run.state
            if not ours:
                self._threads[turn.context] = (thread, messages, state)
                return run.reading

    async def _run(self, tool: ToolSpec, asked: ag_ui.StreamedCall) -> str:
        ran = await self.nemesis.call_tool(tool, parse_arguments(asked.arguments), asked.id)
        return ran.result if ran else ""


def _message(role: str, text: str) -> Json:
    return {"id": _new_id(), "role": role, "content": text}


def _new_id() -> str:
    return str(uuid.uuid4())
