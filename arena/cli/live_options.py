"""The options of live mode. Mock mode loads this module, and nothing else of live mode."""

import argparse
from pathlib import Path

from arena import paths
from arena.cli.options import positive
from arena.errors import UsageError

MAX_COST, MAX_TOKENS, TIME_SCALE = 2.0, 2_000_000, 4.0
_LIVE_ONLY = (
    *("model", "base_url", "api_key_env", "max_cost", "max_tokens", "prices"),
    *("dry_run", "allow_code_execution"),
)


def add_live_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("against a real model (see docs/live.md)").add_argument
    add("--mode", choices=("mock", "live"), default="mock", help="default: mock")
    add("--model", action="append", metavar="[WIRE=]NAME", help="default: a small, current one")
    add("--base-url", action="append", metavar="[WIRE=]URL", help="default: OpenAI and Anthropic")
    add(
        "--api-key-env",
        action="append",
        metavar="[WIRE=]VARIABLE",
        help="where the key is; default: OPENAI_API_KEY and ANTHROPIC_API_KEY",
    )
    add(
        "--max-cost",
        type=positive(float),
        metavar="DOLLARS",
        help=f"needs the model's price; default: {MAX_COST:g}",
    )
    add(
        "--max-tokens",
        type=positive(int),
        metavar="N",
        help=f"needed for a remote model with no price; default: {MAX_TOKENS}",
    )
    add("--prices", type=Path, metavar="FILE", help="prices to lay over the bundled table")
    add("--dry-run", action="store_true", help="estimate the cost from a mock run; send nothing")
    add(
        "--time-scale",
        type=positive(float),
        metavar="FACTOR",
        help=f"stretch every deadline; default: {TIME_SCALE:g} live, 1 mock",
    )
    add(
        "--allow-code-execution",
        action="store_true",
        help="include frameworks that run code which the live model wrote",
    )


def check_mock_options(options: argparse.Namespace) -> None:
    if given := [f"--{name.replace('_', '-')}" for name in _LIVE_ONLY if getattr(options, name)]:
        raise UsageError(f"{', '.join(given)}: only for a real model; add --mode live")
    reserved = (paths.RESULTS, paths.PACKAGE.parent / paths.RESULTS)
    if options.out and any(options.out.resolve().is_relative_to(r.resolve()) for r in reserved):
        raise UsageError(
            f"{options.out}: {paths.RESULTS}/ is for live runs, and this is a mock run; "
            "choose another --out"
        )
