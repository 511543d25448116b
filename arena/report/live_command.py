"""The options that put a live trial to the same model again, under the same limits."""

from typing import Any
from urllib.parse import urlsplit

from arena.model.prices import Price, load_prices


def live_options(info: dict[str, Any], framework: str, wires: set[str]) -> list[str]:
    live = info.get("live", {})
    models = {wire: info["models"][wire] for wire in sorted(wires)}
    urls = {w: _without_credentials(u) for w, u in live.get("base_urls", {}).items() if w in wires}
    keys = {w: name for w, name in live.get("key_variables", {}).items() if w in wires}
    words = ["--mode", "live"]
    for option, values in (("--model", models), ("--base-url", urls), ("--api-key-env", keys)):
        for wire, value in values.items():
            words += [option, value if len(wires) == 1 else f"{wire}={value}"]
    if live:
        words += _limits(live, set(models.values()))
        words += ["--time-scale", f"{live['time_scale']:g}"]
    manifests = (each["manifest"] for each in info["frameworks"] if each["name"] == framework)
    return words + ["--allow-code-execution"] * any(m.get("executes_code") for m in manifests)


def _limits(live: dict[str, Any], models: set[str]) -> list[str]:
    used = {name: Price(**price) for name, price in live["prices"].items() if name in models}
    chosen, bundled = live.get("caps_chosen", ("dollars", "tokens")), load_prices()
    words = []
    if any(bundled.get(name) != price for name, price in used.items()):
        words += ["--prices", "PATH/TO/prices.toml"]
    if "dollars" in chosen and used.keys() == models:
        words += ["--max-cost", f"{live['cap']['dollars']:g}"]
    if "tokens" in chosen:
        words += ["--max-tokens", str(live["cap"]["tokens"])]
    return words


def _without_credentials(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
