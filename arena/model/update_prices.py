"""Writes prices.toml, with the default live models, from the price file of LiteLLM.

python -m arena.model.update_prices WHEEL_OR_SITE_PACKAGES
"""

import argparse
import json
import re
import sys
import zipfile
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

from arena.errors import UsageError
from arena.model.prices import TABLE
from arena.wire import CODECS

Model = dict[str, Any]

NOTICE = timedelta(days=90)
"""A model that retires sooner than this is no longer current."""
_FILE = "litellm/model_prices_and_context_window_backup.json"
_PROVIDERS = {wire: codec.provider.name for wire, codec in CODECS.items()}
_FAMILIES = {"gemini": "gemini/gemini-", "bedrock_converse": "global.anthropic."}
"""Of providers that serve hundreds of models, those that frameworks use by default."""
_RATES = {
    "input": ("input_cost_per_token",),
    "cached_input": ("cache_read_input_token_cost",),
    "cache_write": ("cache_creation_input_token_cost",),
    "cache_write_long": (
        "cache_creation_input_token_cost_above_1hr",
        "cache_creation_input_token_cost_above_12hr",
    ),
    "output": ("output_cost_per_token",),
}
_LONG_PROMPT = re.compile(r"(.+)_above_(\d+)k_tokens")
_HEAD = """\
# Written by `python -m arena.model.update_prices`; do not edit.
# US dollars for a million tokens. Lay your own over them with --prices FILE, of this same form.
format = 1
"""


def table(models: dict[str, Model], source: str, today: date) -> str:
    named = {name.removeprefix("gemini/"): m for name, m in models.items() if _is_ours(name, m)}
    current = {name: m for name, m in sorted(named.items()) if _is_current(name, m, today)}
    lines = [f"source = {json.dumps(source)}", f'date = "{today}"', "", "[defaults]"]
    lines += (f"{wire} = {json.dumps(_default(wire, current))}" for wire in _PROVIDERS)
    lines += ["", "[models]"]
    for name, model in current.items():
        figures = ", ".join(f"{key} = {json.dumps(v)}" for key, v in _figures(model).items())
        lines.append(f"{json.dumps(name)} = {{ {figures} }}")
    return _HEAD + "\n".join(lines) + "\n"


def _is_ours(name: str, model: Model) -> bool:
    provider = model.get("litellm_provider", "")
    return provider in _PROVIDERS.values() and name.startswith(_FAMILIES.get(provider, ""))


def _is_current(name: str, model: Model, today: date) -> bool:
    # Fine-tunes are no models of their own, and search and audio are not billed by text alone.
    speaks = "input_cost_per_audio_token" in model and model["litellm_provider"] != "gemini"
    special = re.search(r"ft:|/|-(search|tts|robotics)\b", name) or speaks
    return (
        model.get("mode") in ("chat", "responses")
        and not special
        and bool(model.get("input_cost_per_token") and model.get("output_cost_per_token"))
        and (model.get("deprecation_date") or "9999") > str(today + NOTICE)
    )


def _default(wire: str, current: dict[str, Model]) -> str:
    """The cheapest that takes what frameworks send. An alias goes before its snapshot."""
    fit = [
        (model["input_cost_per_token"] + model["output_cost_per_token"], len(name), name)
        for name, model in current.items()
        if model["litellm_provider"] == _PROVIDERS[wire]
        and model["mode"] == "chat"
        and not model.get("deprecation_date")
        and model.get("max_output_tokens")
        and model.get("supports_function_calling")
        and model.get("supports_forced_tool_use", True)
        and model.get("supports_sampling_params", True)
        # OpenAI refuses tools on Chat, and a temperature anywhere, while reasoning is on.
        and (not _reasons(model) or model["litellm_provider"] == "gemini")
        and not re.search("preview|latest|exp|gemma", name)
    ]
    if not fit:
        raise UsageError(f"no current model is fit to be the default on {wire}; revise `_default`")
    return min(fit)[-1]


def _reasons(model: Model) -> bool:
    """Without being asked to."""
    if model["litellm_provider"] in ("anthropic", "bedrock_converse"):
        return bool(model.get("thinking_always_on") or model.get("thinking_on_by_default"))
    unable = model.get("supports_reasoning") is False
    return not unable and model.get("default_reasoning_effort") != "none"


def _figures(model: Model) -> dict[str, float]:
    figures: dict[str, float] = {
        ours: round(model[key] * 1e6, 6)
        for ours, theirs in _RATES.items()
        for key in theirs
        if model.get(key) is not None
    }
    steps = [
        (int(match[2]) * 1000, rate / model[match[1]])
        for key, rate in model.items()
        if (match := _LONG_PROMPT.fullmatch(key)) and model.get(match[1])
    ]
    if steps:
        figures["long_prompt"] = min(size for size, _ in steps)
        figures["long_prompt_factor"] = round(max(factor for _, factor in steps), 3)
    if model.get("max_output_tokens"):
        figures["max_output"] = model["max_output_tokens"]
    if not _reasons(model):
        figures["reasons"] = False
    return figures


def read_source(path: Path) -> tuple[dict[str, Model], str]:
    """The models, and the release that they are from. None of its code is run."""
    try:
        if path.is_dir():
            names = [each.name for each in path.iterdir()]
            return _release(names, lambda name: (path / name).read_bytes())
        with zipfile.ZipFile(path) as wheel:
            return _release(wheel.namelist(), wheel.read)
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        cure = "give a wheel of litellm, or the site-packages that holds it"
        raise UsageError(f"{path}: {error}; {cure}") from None


def _release(names: list[str], read: Callable[[str], bytes]) -> tuple[dict[str, Model], str]:
    for name in names:
        if match := re.match(r"litellm-([^-/]+)\.dist-info", name):
            return json.loads(read(_FILE)), f"litellm {match[1]}"
    raise ValueError("no release of litellm is there")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a wheel of litellm, or its site-packages")
    try:
        text = table(*read_source(parser.parse_args().source), datetime.now(UTC).date())
    except UsageError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    TABLE.write_text(text, encoding="utf-8")
    print(f"Wrote {TABLE}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
