"""An arena's three files, to items that are whole."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena import paths, records
from arena.errors import UsageError, suggest
from arena.features.memory import keys as memory
from arena.features.sandbox.keys import sandbox_needs
from arena.features.skills import keys as skills
from arena.judge.time_limit import TooSlow, time_limit
from arena.load.derivation import closing_step, derive_script
from arena.load.faults import with_faults
from arena.load.files import Problems, check_format, parse_json, read_json, read_text, read_toml
from arena.load.kills import kill_problems, sweep_kills
from arena.load.scripts import build_scripts, build_step
from arena.load.soundness import item_problems
from arena.load.tools import build_tool
from arena.scenario.items import MAIN, Arena, Item, Kill, Limits, ToolSpec
from arena.schema import schema_problems

CONFIG, DATASET, SCRIPT = "arena.toml", "dataset.jsonl", "mock_script.json"
# A user's folder keeps its name when an arena of that name is bundled later. Never add to these.
_RESERVED = (
    *("tool_use", "rag", "structured_output", "human_in_the_loop", "durable_state", "context"),
    *("provider_swap", "resilience", "fidelity", "multi_agent", "mcp", "skills", "governance"),
)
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


def bundled_arenas() -> dict[str, Path]:
    return paths.folders_with(paths.ARENAS, CONFIG)


def find_arena(name: str) -> Path:
    bundled = bundled_arenas()
    if name in bundled and (name in _RESERVED or not Path(name, CONFIG).is_file()):
        return bundled[name]
    if Path(name).is_dir():
        return Path(name)
    raise UsageError(f"no arena or folder named {name!r}; {suggest(name, bundled)}")


def load_arena(folder: Path) -> Arena:
    loader = _Loader(folder)
    items = loader.items()
    loader.problems.raise_if_any()
    config, place = loader.config, folder.resolve()
    return Arena(place.name, place, config.description, items, _digest(place, items), config.core)


class _Loader:
    def __init__(self, folder: Path) -> None:
        self.folder, self.problems = folder, Problems()
        self.config = _Config(1)
        self.tools: dict[str, ToolSpec] = {}
        self.scripts: dict[str, Any] = {}
        self._read_config()
        self.tools_known = not self.problems
        self.scripts_known = False
        with self.problems.gathered():
            self._read_scripts()

    def _read_config(self) -> None:
        path, data = self.folder / CONFIG, {}
        with self.problems.gathered():
            data = read_toml(path)
            check_format(data, path)
        if data:
            with self.problems.gathered():
                self.config = records.build(_Config, {**data, "format": 1}, str(path))
        tools = data.get("tools")
        for number, raw in enumerate(tools if isinstance(tools, list) else ()):
            with self.problems.gathered():
                tool = build_tool(raw, self.folder, f"{path}: tools[{number}]")
                if self.tools.setdefault(tool.name, tool) is not tool:
                    raise UsageError(f"{path}: two tools are named {tool.name!r}; rename one")

    def _read_scripts(self) -> None:
        path = self.folder / SCRIPT
        scripts = read_json(path) if path.exists() else {}
        if not isinstance(scripts, dict):
            raise UsageError(f"{path}: must be an object that maps item ids to lists of steps")
        self.scripts, self.scripts_known = scripts, True

    def items(self) -> tuple[Item, ...]:
        path, text = self.folder / DATASET, None
        items: list[Item] = []
        lines: dict[str, int] = {}
        with self.problems.gathered():
            text = read_text(path)
        # Not splitlines(), which also splits at characters that JSON strings may hold.
        for number, line in enumerate((text or "").split("\n"), 1):
            if not line.strip():
                continue
            with self.problems.gathered():
                raw, place = parse_json(line, path, number), f"{path}:{number}"
                if not isinstance(raw, dict):
                    raise UsageError(f"{place}: must be an object with id, input and checks")
                self._claim(raw.get("id"), number, lines)
                for item in self._items(raw, place):
                    self._claim(item.id, number, lines)
                    items.append(item)
        if text is not None and not text.strip():
            self.problems.append(f"{path}: holds no item; add one")
        if not any(problem.startswith(str(path)) for problem in self.problems):
            for name in sorted(self.scripts.keys() - lines.keys()):
                self.problems.append(
                    f"{self.folder / SCRIPT}: no item has the id {name!r}; {suggest(name, lines)}"
                )
        return tuple(items)

    def _claim(self, name: Any, number: int, lines: dict[str, int]) -> None:
        if isinstance(name, str) and lines.setdefault(name, number) != number:
            place = f"{self.folder / DATASET}:{number}"
            self.problems.append(
                f"{place}: the id {name!r} is also on line {lines[name]}; rename one"
            )

    def _items(self, raw: dict[str, Any], place: str) -> list[Item]:
        own, config = Problems(), self.config
        data = {"system_prompt": config.system_prompt, "temperature": config.temperature, **raw}
        if isinstance(limits := raw.get("limits", {}), dict):
            data["limits"] = records.plain(config.limits) | limits
        if "scripts" in data:
            own.append(f"{place}: unknown key 'scripts'; steps belong in {SCRIPT}")
        sweep = data.get("kills") == "sweep" and bool(data.pop("kills"))
        tools = self._tools(data.pop("tools", None), place, own)
        item = None
        with own.gathered():
            item = replace(records.build(Item, data, place), tools=tools)
        if item is None:
            # Go on with what can be read, so that its other problems are reported too.
            checks = raw.get("checks")
            checks = [c for c in checks if isinstance(c, dict)] if isinstance(checks, list) else []
            item = Item(str(raw.get("id")), "?", tuple(checks), tools=tools, answer="?")
        if item.output_schema is not None and (faults := schema_problems(item.output_schema)):
            own += (f"{place}: output_schema: {fault}" for fault in faults)
            item = replace(item, output_schema=None)
        if item.team and raw.get("system_prompt"):
            own.append(f"{place}: a `team` has no `system_prompt`; use its roles' `instructions`")
        return [_with_needs(each) for each in self._staged(item, sweep, place, own)]

    def _staged(self, item: Item, sweep: bool, place: str, own: Problems) -> list[Item]:
        """With its script, and swept. Raises all that is wrong with it, `own` included."""
        # Kills count the steps that their author can see: a written script's, or all derived ones.
        counted, written = None, item.id in self.scripts
        with _in_time(own, f"{place}: holding its script to its schemas"):
            bare = replace(item, scripts=self._scripts(item, place))
            item = with_faults(bare, place, renumber=written)
            if self.scripts_known and self.tools_known and not own:
                counted = bare if written else item
        with _in_time(own, f"{place}: holding its checks to its schemas"):
            typical = replace(item, kills=(Kill("request", step=1),)) if sweep else item
            own += item_problems(typical, self.folder, place, reach=counted is not None)
        own += (f"{place}: {problem}" for problem in (kill_problems(counted) if counted else ()))
        own.raise_if_any()
        if not (sweep and counted):
            return [item]
        swept = sweep_kills(counted, place)
        return [with_faults(each, place, renumber=True) for each in swept] if written else swept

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

    def _scripts(self, item: Item, place: str) -> dict[str, Any]:
        if item.conversations:
            if item.id in self.scripts:
                raise UsageError(
                    f"{place}: `conversations` need no script; remove it from {SCRIPT}"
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


@contextmanager
def _in_time(problems: Problems, doing: str) -> Iterator[None]:
    try:
        with problems.gathered(), time_limit():
            yield
    except TooSlow as error:
        problems.append(f"{doing}: {error}")


def _with_needs(item: Item) -> Item:
    called = item.called
    gated = any(tool.approval and tool.name in called for tool in item.tools)
    implied = {
        **dict.fromkeys(item.served.needs if item.served else (), True),
        "wire_swap": item.resume_wire is not None,
        "durability": bool(item.kills),
        "durable_approval": gated and item.delivery not in ("any", "same_process"),
        "edit_arguments": any(rule.edit is not None for rule in item.approvals),
        "approval": gated,
        "conversation": bool(item.messages) and not item.served,
        "agent_reuse": item.reuse is not None and not item.reuse.concurrent,
        "concurrent_reuse": item.reuse is not None and item.reuse.concurrent,
        "fallback_model": item.fallback,
        "structured_output": item.output_schema is not None,
        "caller_context": item.context is not None,
        "tracing": item.tracing is not None,
        "trace_redaction": item.tracing is not None and item.tracing.redact,
        "skills": bool(item.skills),
        "skill_files": bool(item.skills) and skills.READ in called,
        **memory.implied_needs(item.conversations),
        "mcp": item.mcp is not None,
        **sandbox_needs(item),
        "bare_schema": item.mcp is None and any(tool.route == "schema" for tool in item.tools),
    }
    implied |= {f"rule_{rule.kind}": True for rule in item.rules}
    if item.team:
        implied[f"team_{item.team.style}"] = True
    needs = [*(feature for feature, needed in implied.items() if needed), *item.needs]
    return replace(item, needs=tuple(dict.fromkeys(needs)), mock_only=item.scripted_only)


def _digest(folder: Path, items: tuple[Item, ...]) -> str:
    """Of what the files mean, so that line endings and encodings do not change it."""
    digest = hashlib.sha256()
    for item in items:
        digest.update(records.dumps(item).encode())
    handlers = {tool.handler for item in items for tool in item.tools if tool.handler}
    for name in sorted({handler.rpartition(":")[0] for handler in handlers}):
        digest.update((folder / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]
