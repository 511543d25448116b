"""One trial of a recorded application: the recorded model, the stand-in, and its steps."""

from arena.endpoints.nemesis import Nemesis
from arena.endpoints.stand_in import StandIn
from arena.endpoints.witness import Witness
from arena.history.events import Blocked
from arena.model.recorded import RecordedModel
from arena.run.steps import StepPlayer
from arena.scenario.recording import Recording
from arena.scenario.schedule import RacePoint
from arena.subjects.app.processes import AppProcesses
from arena.subjects.app.secrets import Secrets
from arena.subjects.subject import TrialProcesses


async def play_replay(
    nemesis: Nemesis,
    processes: TrialProcesses,
    recording: Recording,
    url: str,
    seconds: float,
    race_at: RacePoint | None,
) -> None:
    assert isinstance(processes, AppProcesses)
    trial, history, app = nemesis.trial, nemesis.trial.history, processes.app
    stand_in = StandIn(nemesis, app, recording, processes.places, Secrets().masked)
    witness = Witness(trial, app, stand_in)
    nemesis.watchers, nemesis.model = [witness], RecordedModel(trial, recording, processes.places)

    def blocked(address: str) -> None:
        if all(each.address != address for each in history.of(Blocked)):
            history.add(Blocked(history.now(), address))

    async with witness.services() as ports:
        await processes.open(url, ports, app.services, blocked)
        await StepPlayer(nemesis, processes, seconds, race_at).play()
