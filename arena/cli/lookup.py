"""Finding one stored trial from the command line."""

import argparse

from arena.run.folder import RunFolder, TrialRecord


def add_trial_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run folder, or `latest`")
    parser.add_argument("framework", metavar="FRAMEWORK", help="NAME or NAME@VERSION")
    parser.add_argument("arena", metavar="ARENA")
    parser.add_argument("item", metavar="ITEM")
    narrow = parser.add_argument_group(
        "where several trials match (by default, the first that failed)"
    )
    narrow.add_argument("--version")
    narrow.add_argument("--profile")
    narrow.add_argument("--wire")
    narrow.add_argument("--stream", action=argparse.BooleanOptionalAction)
    narrow.add_argument("--repeat", type=int)


def find_trials(options: argparse.Namespace) -> tuple[RunFolder, list[TrialRecord]]:
    """Every trial that matches, failures first."""
    folder = RunFolder.open(options.run)
    name, _, version = options.framework.partition("@")
    wanted = {key: getattr(options, key) for key in ("profile", "wire", "stream", "repeat")}
    version = options.version or version or None
    return folder, folder.find(
        framework=name, arena=options.arena, item=options.item, version=version, **wanted
    )
