"""When and where a stored run was made, as far as its folder tells."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from arena.errors import UsageError
from arena.history.events import ModelRequest
from arena.history.record import History
from arena.run.folder import RUN, RunFolder
from arena.run.sittings import LONG_ID, SHORT_ID, digest
from arena.scenario.clocks import Period

_INSTALLING_SECONDS = 3600


@dataclass(slots=True)
class Circumstances:
    periods: list[Period] = field(default_factory=list)
    folders: dict[str, str] = field(default_factory=dict)
    """The role of each, by `folder_key`."""
    literals: set[str] = field(default_factory=set)
    """Digests of the ids and addresses that are known not to be generated."""


def circumstances_of(folder: RunFolder, busy_seconds: float) -> Circumstances:
    """Where no end was recorded, the trials are taken to have run one after another."""
    found, sittings = Circumstances(), folder.info.get("sittings", [])
    try:
        if all(each["started"] != folder.info["started"] for each in sittings):
            sittings = [{"started": folder.info["started"]}, *sittings]
        for each in sittings:
            start = datetime.fromisoformat(each["started"]).timestamp()
            end = start + busy_seconds + _INSTALLING_SECONDS
            end = datetime.fromisoformat(each["ended"]).timestamp() if "ended" in each else end
            offset = datetime.strptime(each.get("utc_offset", "Z"), "%z").utcoffset()
            found.periods.append(Period(start, end, offset.total_seconds() if offset else 0))
            found.folders |= each.get("folders", {})
            found.literals.update(each.get("literals", ()))
    except (LookupError, TypeError, ValueError):
        raise UsageError(
            f"{folder.path / RUN}: `started` or `sittings` is damaged; restore the file"
        ) from None
    return found


def recurring_ids(histories: Iterable[History]) -> set[str]:
    """Digests. An `--agent` is started anew for each trial, so an id in two of them is fixed."""
    counts: Counter[str] = Counter()
    for history in histories:
        bodies = " ".join(each.body for each in history.of(ModelRequest)).replace("\\n", " ")
        counts.update(set(re.findall(f"{SHORT_ID}|{LONG_ID}", bodies)))
    return {digest(each) for each, count in counts.items() if count > 1}
