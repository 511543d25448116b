"""From an arena's data to items that are whole. No file is read here but a tool's handler."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena import records
from arena.errors import UsageError, suggest
from arena.judge.time_limit import TooSlow, time_limit
from arena.load.derivation import closing_step, derive_script
from arena.load.faults import with_faults
from arena.load.files import Problems
from arena.load.kills import kill_problems, sweep_kills
from arena.load.scripts import build_scripts, build_step
from arena.load.soundness import item_problems
from arena.load.tools import build_tool
from arena.scenario.items import Arena, Item, Limits, ToolSpec
from arena.scenario.needs import needs_of
from arena.scenario.schedule import Kill
from arena.scenario.script import MAIN, Scripts
from arena.scenario.written import Faults, read_item, written
from arena.schema import schema_problems

CONFIG, DATASET, SCRIPT = "arena.toml", "dataset.jsonl", "mock_script.json"
_BODY = {"returns", "handler", "raises"}
"""An item's tool with none of these is one of the arena's, with some keys changed."""


@dataclass(frozen=True, slots=True)
class _Config:
    format: int
    description: str = ""
    system_prompt: str = ""
    temperature: float | None = None
    limits: Limits = Limits()
    tools: tuple[dict[str, Any], ...] = ()
    core: bool = False


def compile_arena(
    name: str,
    items: Iterable[Any],
    scripts: Mapping[str, Any] | None = None,
    config: Mapping[str, Any] | None = None,
) -> Arena:
    """From what the three files would hold. Handlers are looked for in the working folder."""
    compiler = Compiler(Path())
    compiler.configure(dict(config or {}))
    compiler.take_scripts(dict(scripts or {}))
    for number, item in enumerate(items, 1):
        compiler.add(item, number)
    return compiler.finish(name)


class Compiler:
    """Takes an arena's parts in order, and gathers all that is wrong with them."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.problems = folder, Problems()
        self.config = _Config(1)
        self.tools: dict[str, ToolSpec] = {}
        self.scripts: dict[str, Any] = {}
        self.tools_known = self.scripts_known = False
        self._items: list[Item] = []
        self._lines: dict[str, int] = {}
        # Of what the files mean, so that line endings and encodings do not change it.
        self._digest = hashlib.sha256()

    def configure(self, data: dict[str, Any]) -> None:
        path, tools = self.folder / CONFIG, data.get("tools")
        with self.problems.gathered():
            self.config = records.build(_Config, {**data, "format": 1}, str(path))
        for number, raw in enumerate(tools if isinstance(tools, list) else ()):
            with self.problems.gathered():
                tool = build_tool(raw, self.folder, f"{path}: tools[{number}]")
                if self.tools.setdefault(tool.name, tool) is not tool:
                    raise UsageError(f"{path}: two tools are named {tool.name!r}; rename one")
        self.tools_known = not self.problems

    def take_scripts(self, scripts: Any) -> None:
        if not isinstance(scripts, dict):
            what = "an object that maps item ids to lists of steps"
            raise UsageError(f"{self.folder / SCRIPT}: must be {what}")
        self.scripts, self.scripts_known = scripts, True

    def add(self, raw: Any, line: int) -> None:
        place = f"{self.folder / DATASET}:{line}"
        with self.problems.gathered():
            if not isinstance(raw, dict):
                raise UsageError(f"{place}: must be an object with id, input and checks")
            self._claim(raw.get("id"), line, place)
            for item in self._compiled(raw, place):
                self._claim(item.id, line, place)
                self._items.append(item := replace(item, needs=needs_of(item)))
                marked = replace(item, mock_only=item.scripted_only)
                self._digest.update(records.dumps(written(marked, _faults(raw))).encode())

    def finish(self, name: str) -> Arena:
        dataset = self.folder / DATASET
        if not any(problem.startswith(str(dataset)) for problem in self.problems):
            if not self._lines and not self.problems:
                self.problems.append(f"{dataset}: holds no item; add one")
            for each in sorted(self.scripts.keys() - self._lines.keys()) if self._lines else ():
                cure = suggest(each, self._lines)
                self.problems.append(f"{self.folder / SCRIPT}: no item has the id {each!r}; {cure}")
        self.problems.raise_if_any()
        handlers = {tool.handler for item in self._items for tool in item.tools if tool.handler}
        for file in sorted({handler.rpartition(":")[0] for handler in handlers}):
            self._digest.update((self.folder / file).read_bytes().replace(b"\r\n", b"\n"))
        config, digest = self.config, self._digest.hexdigest()[:16]
        items = tuple(self._items)
        return Arena(name, self.folder.resolve(), config.description, items, digest, config.core)

    def _claim(self, name: Any, line: int, place: str) -> None:
        if isinstance(name, str) and (first := self._lines.setdefault(name, line)) != line:
            self.problems.append(f"{place}: the id {name!r} is also on line {first}; rename one")

    def _compiled(self, raw: dict[str, Any], place: str) -> list[Item]:
        own, config = Problems(), self.config
        data = {"system_prompt": config.system_prompt, "temperature": config.temperature, **raw}
        if isinstance(limits := raw.get("limits", {}), dict):
            data["limits"] = records.plain(config.limits) | limits
        if "scripts" in data:
            own.append(f"{place}: unknown key 'scripts'; steps belong in {SCRIPT}")
        if data.pop("replay", None) is not None:
            own.append(f"{place}: unknown key 'replay'; `arena record` writes such an arena")
        sweep = data.get("kills") == "sweep" and bool(data.pop("kills"))
        tools = self._tools(data.pop("tools", None), place, own)
        item, faults = None, Faults()
        with own.gathered():
            item, faults = replace(read_item(data, place), tools=tools), _faults(raw)
        if item is None:
            # Go on with what can be read, so that its other problems are reported too.
            checks = raw.get("checks")
            checks = [c for c in checks if isinstance(c, dict)] if isinstance(checks, list) else []
            item = Item(str(raw.get("id")), "?", tuple(checks), tools=tools, answer="?")
        if item.output_schema is not None and (flaws := schema_problems(item.output_schema)):
            own += (f"{place}: output_schema: {flaw}" for flaw in flaws)
            item = replace(item, output_schema=None)
        for feature in item.features:
            given = (key for key in feature.stands_for if raw.get(key))
            own += (f"{place}: `{feature.key}` {feature.stands_for[key]}" for key in given)
        return self._staged(item, faults, sweep, place, own)

    def _staged(
        self, item: Item, faults: Faults, sweep: bool, place: str, own: Problems
    ) -> list[Item]:
        """With its script, and swept. Raises all that is wrong with it, `own` included."""
        # Kills count the steps that their author can see: a written script's, or all derived ones.
        counted, is_written = None, item.id in self.scripts
        with _in_time(own, f"{place}: holding its script to its schemas"):
            bare = item.with_scripts(self._scripts(item, place))
            item = with_faults(bare, faults, place, renumber=is_written)
            if self.scripts_known and self.tools_known and not own:
                counted = bare if is_written else item
        with _in_time(own, f"{place}: holding its checks to its schemas"):
            typical = item.with_schedule(kills=(Kill("request", step=1),)) if sweep else item
            own += item_problems(typical, self.folder, place, reach=counted is not None)
        own += (f"{place}: {problem}" for problem in (kill_problems(counted) if counted else ()))
        own.raise_if_any()
        if not (sweep and counted):
            return [item]
        swept = sweep_kills(counted, place)
        return [with_faults(each, faults if is_written else (), place, True) for each in swept]

    def _tools(self, listed: Any, place: str, problems: Problems) -> tuple[ToolSpec, ...]:
        if listed is None:
            return tuple(self.tools.values())
        if not isinstance(listed, list):
            raise UsageError(f"{place}: tools must be a list of tools or of their names")
        tools = []
        for number, each in enumerate(listed):
            with problems.gathered():
                name = each.get("name") if isinstance(each, dict) else each
                where = f"{place}: tools[{number}]"
                if isinstance(each, dict) and (not isinstance(name, str) or each.keys() & _BODY):
                    tools.append(build_tool(each, self.folder, where))
                elif isinstance(name, str) and name in self.tools:
                    changes = each if isinstance(each, dict) else {}
                    tool = self.tools[name]
                    changed = changes and build_tool(
                        records.plain(tool) | changes, self.folder, where
                    )
                    tools.append(changed or tool)
                elif self.tools_known:
                    cure = suggest(str(name), self.tools) + " (a new tool needs `returns` too)"
                    raise UsageError(f"{where}: the arena has no tool named {name!r}; {cure}")
        return tuple(tools)

    def _scripts(self, item: Item, place: str) -> Scripts:
        if feature := next((each for each in item.features if each.replaces_script), None):
            if item.id in self.scripts:
                raise UsageError(
                    f"{place}: `{feature.key}` need no script; remove it from {SCRIPT}"
                )
            return {MAIN: ()}
        if item.id in self.scripts:
            where = f"{self.folder / SCRIPT}: {item.id!r}"
            scripts = build_scripts(self.scripts[item.id], item, where)
            last = scripts[MAIN][-1]
            if item.answer is not None and last.calls and not last.faulty:
                scripts[MAIN] += (build_step(closing_step(item, place), item, f"{place}: answer"),)
            return scripts
        if item.answer is not None:
            return build_scripts(derive_script(item, place), item, place)
        if not self.scripts_known:
            return {}
        raise UsageError(
            f"{place}: the item {item.id!r} has no script; add its steps to {SCRIPT}, "
            "or give it an `answer` to have them derived from its checks"
        )


def _faults(raw: dict[str, Any]) -> Faults:
    return tuple(raw.get("faults", ()))


@contextmanager
def _in_time(problems: Problems, doing: str) -> Iterator[None]:
    try:
        with problems.gathered(), time_limit():
            yield
    except TooSlow as error:
        problems.append(f"{doing}: {error}")
