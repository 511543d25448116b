"""`arena serve`."""

import asyncio
import json
import signal
from dataclasses import replace

from arena.cli import Parser
from arena.endpoints.routes import Endpoints
from arena.endpoints.running_trial import RunningTrial, Unsupervised
from arena.errors import UsageError, suggest
from arena.history.record import History
from arena.load.arenas import find_arena, load_arena
from arena.model.mock import Mock
from arena.model.names import MOCK_MODELS
from arena.report.text import shortened, visible
from arena.report.timeline import moments
from arena.run.driver import open_trial
from arena.scenario.items import Arena, Item
from arena.subjects.containment import DUMMY_KEY, model_variables

_POLL_SECONDS = 0.05
_NO_BUDGET = 10**9


def serve_command(parser: Parser) -> int:
    parser.add_argument("arena", metavar="NAME|DIR")
    parser.add_argument("item", nargs="?", metavar="ITEM", help="default: the arena's first")
    parser.add_argument("--port", type=int, default=0, help="on 127.0.0.1; default: a free one")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="as for `run`")
    options = parser.parse()
    arena = load_arena(find_arena(options.arena))
    if arena.recording:
        raise UsageError(f"{arena.name} replays a recorded application; use `arena run -a` on it")
    items = {item.id: item for item in arena.items}
    name = arena.items[0].id if options.item is None else options.item
    if name not in items:
        raise UsageError(f"{arena.name} has no item {name!r}; {suggest(name, items)}")
    if not 0 <= options.port <= 65535:
        raise UsageError(f"--port {options.port}: must be from 0 to 65535")
    asyncio.run(_serve(arena, items[name], options.port, options.seed))
    return 0


async def _serve(arena: Arena, item: Item, port: int, seed: int) -> None:
    history, endpoints = History(f"{seed}/{arena.name}/{item.id}/1"), Endpoints()
    unbounded = replace(
        item.with_schedule(kills=(), cancel=None),
        limits=replace(item.limits, model_calls=_NO_BUDGET),
    )
    nemesis, drivers = open_trial(unbounded, arena.folder, history, Mock(), Unsupervised())
    endpoints.trials["try"], trial = nemesis, nemesis.trial
    trial.messages_sent = len(item.messages)
    trial.begin_leg()
    try:
        await endpoints.server.start(port)
    except OSError as error:
        raise UsageError(f"--port {port}: {error.strerror}; choose another") from None
    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    try:
        url = endpoints.url("try")
        added = [line for driver in drivers for line in driver.directions(url)]
        print(*map(visible, _directions(item, url, added)), sep="\n", flush=True)
        await _narrate(trial, stopped)
    finally:
        trial.interrupt("killed", "")
        await endpoints.server.close()


def _directions(item: Item, url: str, added: list[str]) -> list[str]:
    lines = [f"{name}={value}" for name, value in model_variables(url).items()]
    lines.append(f"Key: {DUMMY_KEY}. Model: {' or '.join(dict.fromkeys(MOCK_MODELS.values()))}.")
    lines += ["", f"System: {item.system_prompt}"]
    lines += [f"User: {message}" for message in (item.input, *item.messages)]
    lines += ["", 'To run a tool, post {"arguments": {...}} to its address.'] * bool(item.tools)
    for index, tool in enumerate(item.tools):
        lines.append(f"{url}/tools/{index}  {tool.name}{' (gated)' * tool.approval}")
        lines.append(f"    {json.dumps(tool.parameters, ensure_ascii=False)}")
    lines += ["", *added] * bool(added)
    schedule = item.schedule
    upsets = {"killed": schedule.kills, "cancelled": schedule.cancel, "deployed": schedule.deploy}
    for word in filter(upsets.get, upsets):
        lines += ["", f"Nothing is {word} here: do that yourself."]
    return [*lines, "", "Serving until Ctrl-C."]


async def _narrate(trial: RunningTrial, stopped: asyncio.Event) -> None:
    told: set[float] = set()
    events, running = 0, True
    while running:
        await asyncio.sleep(_POLL_SECONDS)
        running = not stopped.is_set()
        if events < len(trial.history.events):
            events = len(trial.history.events)
            for moment in moments(trial.history):
                under_way = moment.text.endswith(("got no reply", "did not run"))
                if moment.ms not in told and not under_way:
                    told.add(moment.ms)
                    print(f"{moment.actor:<7}{shortened(moment.text, 300)}", flush=True)
        if trial.interrupted.done():
            print(f"error  {visible(trial.interrupted.result()[1])}", flush=True)
            trial.begin_leg()
