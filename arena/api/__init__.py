"""Arena from Python. docs/python.md is its manual."""

from arena.api.results import Finding as Finding
from arena.api.results import Run as Run
from arena.api.results import TrialResult as TrialResult
from arena.api.results import open_run as open_run
from arena.api.running import estimate as estimate
from arena.api.running import explore as explore
from arena.api.running import load_arena as load_arena
from arena.api.running import record as record
from arena.api.running import run as run
from arena.errors import HarnessError as HarnessError
from arena.errors import UsageError as UsageError
from arena.explore.summary import Cause as Cause
from arena.explore.summary import Exploration as Exploration
from arena.run.estimate import Estimate as Estimate
from arena.scenario.items import Arena as Arena
