"""A framework's additions to a request, for a terminal."""

from arena.history.additions import Addition
from arena.report.text import visible


def addition_lines(added: list[Addition], number: int) -> list[str]:
    total = sum(each.size for each in added)
    lines = [f"Added to request {number}: {f'{total:,} bytes' if added else 'nothing'}"]
    for each in added:
        lines += ["", visible(f"{each.place} ({each.size:,} bytes)")]
        lines += [f"+ {visible(line)}" for line in each.text.split("\n")]
    return lines
