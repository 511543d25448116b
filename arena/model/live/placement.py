"""Which label a request to a live model has, so that a schedule can be played around it."""

from arena.endpoints.plugs import Position
from arena.endpoints.running_trial import RunningTrial
from arena.history.events import ModelRequest
from arena.history.requests import conversations, text_of
from arena.model.scripted import turn_of
from arena.scenario.script import MAIN


def position_of(trial: RunningTrial, asked: ModelRequest) -> Position:
    """A request that shows N replies of this turn stands where the script's step N+1 would.

    So one that is sent again, after a fault or a kill, has the same label.
    """
    item = trial.item
    scheduled = item.schedule.kills or item.schedule.faults
    if not scheduled or not (request := conversations(trial.history).get(asked.number)):
        return Position()
    turn = turn_of(item, MAIN, trial.messages_sent, text_of(request))
    opening, replies = (item.input, *item.messages)[turn], 0
    for message in request.messages:
        replies += message.role == "assistant"
        if message.role == "user" and opening in message.text:
            replies = 0
    sound = [step.label for step in item.scripts[MAIN] if step.turn == turn and not step.faulty]
    done, due = sound[:replies], sound[replies:]
    return Position(MAIN, turn, done[-1] if done else 0, due[0] if due else None)
