"""The controls' teams. A role that is passed work runs a loop of its own, with its own file."""

import hashlib
import json
from dataclasses import replace
from itertools import pairwise

from arena.adapter import Answer, Model, Paused, Role, Stopped, Task, Tool
from frameworks.shared.loop import Loop
from frameworks.shared.loop_model import Ask, Call, Message, ModelError, Reply

_WORK = {"type": "object", "properties": {"task": {"type": "string"}}, "required": ["task"]}
_HANDED_OVER = "Handed over."


class TeamLoop(Loop):
    def __init__(self, task: Task, ask: Ask, leader: Loop | None = None) -> None:
        super().__init__(task, ask, leader)
        self.roles = task.team.roles if task.team else ()

    def take_up(self, role: Role, *others: Tool) -> None:
        self.task = replace(self.task, system_prompt=role.instructions, tools=role.tools + others)
        self.tools = {tool.name: tool for tool in self.task.tools}

    def member(self, role: Role, job: str, **changes: object) -> Loop:
        """It carries on from its file, if that job has been begun before."""
        folder = self.task.state_dir / hashlib.sha256(job.encode()).hexdigest()
        if self.file:
            folder.mkdir(exist_ok=True)
        own = {"state_dir": folder, "team": None, "message": None, "output_schema": None}
        member = type(self)(replace(self.task, **own | changes), self.send, self)  # type: ignore[arg-type]
        member.take_up(role)
        return member


class Pipeline(TeamLoop):
    def work(self) -> Answer | Paused:
        if not self.roles:
            return super().work()
        task = self.task
        turns = task.state_dir / "turns.json"
        said = json.loads(turns.read_text()) if task.resume and turns.exists() else [task.input]
        if task.message is not None:
            turns.write_text(json.dumps(said := [*said, task.message]))
        ending: Answer | Paused = Answer("\n".join(said))
        for role in self.roles:
            schema = task.output_schema if role is self.roles[-1] else None
            if isinstance(ending, Answer):
                job = f"{len(said)} {role.name}"
                ending = self.member(role, job, input=ending.value, output_schema=schema).run()
        return ending


class Delegation(TeamLoop):
    def work(self) -> Answer | Paused:
        if self.roles:
            lead, *others = self.roles
            self.take_up(lead, *(Tool(r.name, r.description, _WORK, url="") for r in others))
        return super().work()

    def execute(self, call: Call) -> str | None:
        role = next((each for each in self.roles[1:] if each.name == call.name), None)
        if role is None:
            return super().execute(call)
        try:
            ending = self.member(role, call.id, input=json.loads(call.arguments)["task"]).run()
        except (ModelError, Stopped) as error:
            return f"Error: the {role.name} could not finish: {error}"
        if isinstance(ending, Paused):
            self.passed_up += ending.calls
            return None
        return str(ending.value)


class Handoff(TeamLoop):
    """One conversation. Its calls say whose turn it is, so nothing more is stored."""

    def ask(self, model: Model) -> Reply:
        self._take_turn()
        return super().ask(model)

    def load(self) -> None:
        super().load()
        self._take_turn()

    def execute(self, call: Call) -> str | None:
        is_transfer = call.name in self.tools and not self.tools[call.name].url
        return _HANDED_OVER if is_transfer else super().execute(call)

    def _take_turn(self) -> None:
        for role, taker in pairwise(self.roles):
            name = f"transfer_to_{taker.name}"
            if not _was_handed_over(self.messages, name):
                return self.take_up(role, Tool(name, taker.description, _WORK, url=""))
        return self.take_up(self.roles[-1])


def _was_handed_over(messages: list[Message], tool: str) -> bool:
    return any((c.name, c.result) == (tool, _HANDED_OVER) for m in messages for c in m.calls)


STYLES: dict[str, type[Loop]] = {
    "pipeline": Pipeline,
    "handoff": Handoff,
    "agent_as_tool": Delegation,
}
