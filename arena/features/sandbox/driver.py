"""Plays a `sandbox` item under the eyes of a witness."""

from functools import partial

from arena.features.sandbox import probes as sandbox
from arena.features.sandbox.witness import Witness
from arena.run.player import Player


async def play_watched(scenario: Player, spec: sandbox.SandboxSpec) -> None:
    stage, processes, state_dir = scenario.stage, scenario.processes, scenario.state_dir
    stage.witness = Witness(
        stage.history, processes, spec.seconds, partial(stage.interrupt, "stalled")
    )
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
    return await processes.kill(planned=False)
