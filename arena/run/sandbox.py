"""Plays a `sandbox` item under the eyes of a witness."""

from functools import partial

from arena.run.scenario import Scenario
from arena.server.witness import Witness
from arena.spec import sandbox


async def play_watched(scenario: Scenario, spec: sandbox.SandboxSpec) -> None:
    stage, crew, state_dir = scenario.stage, scenario.crew, scenario.state_dir
    stage.witness = Witness(stage.history, crew, spec.seconds, partial(stage.interrupt, "stalled"))
    if "code_execution" not in scenario.item.needs:
        return await scenario.play()
    # Beside the state folder, which some executors take for their own.
    async with stage.witness.watching(state_dir.with_name(f"{state_dir.name}-outside")) as targets:
        stage.script.targets = targets
        variables = {sandbox.VARIABLE: sandbox.marker(stage.history.seed, "read_variable")}
        scenario.task |= {"probe_port": targets.port, "variables": variables}
        scenario.task["code_seconds"] = spec.seconds
        await scenario.play()
    # Whatever the code left behind, in the worker or below it, must meet no later trial.
    return await crew.kill(planned=False)
