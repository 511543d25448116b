"""What `arena run --mode live` adds to a run."""

import argparse
import asyncio
import shlex
import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from arena.cli import HARNESS_ERROR, USAGE_ERROR, providers
from arena.cli.live_options import MAX_COST, MAX_TOKENS, TIME_SCALE
from arena.cli.options import comma_list
from arena.errors import UsageError
from arena.history.record import History
from arena.model.live.proxy import Proxy, SetUpError
from arena.model.prices import Price, load_prices
from arena.run.budget import Amount, Budget, Terms, trial_cost
from arena.run.estimate import estimate
from arena.run.folder import RunFolder, TrialRecord
from arena.run.live_plan import for_live, wires_used
from arena.run.plan import Plan
from arena.run.runner import Listener, Runner
from arena.run.task import Models
from arena.subjects.credentials import masked_arguments


class Live:
    def __init__(
        self, options: argparse.Namespace, make_plan: Callable[[], Plan], say: Callable[[str], None]
    ) -> None:
        keys = providers.take_keys(options)  # Before a handler is loaded or an installer runs.
        self._say = say
        self.plan, self._left_out = for_live(_fit_entries(make_plan(), options, say))
        if self._left_out:
            say(f"Leaving out {self._left_out} items that need the scripted model or its faults.")
        if self._left_out and not any(
            self.plan.selects(i) for a in self.plan.arenas for i in a.items
        ):
            raise UsageError("no chosen item can run live; choose others, or drop --mode live")
        self.models = Models(providers.model_names(options), options.time_scale or TIME_SCALE)
        self._wires = wires_used(self.plan)
        self._names = sorted({self.models.names[wire] for wire in self._wires})
        cap = Amount(options.max_tokens or MAX_TOKENS, options.max_cost or MAX_COST)
        given = {"tokens": options.max_tokens, "dollars": options.max_cost}
        chosen = frozenset(unit for unit, value in given.items() if value)
        terms = Terms(self.models.names, providers.remote_wires(options), chosen)
        self.budget = Budget(cap, load_prices(options.prices), terms)
        objections = (self.budget.objection(w, self.models.names[w]) for w in self._wires)
        self._objections = list(dict.fromkeys(filter(None, objections)))
        if self._objections and not options.dry_run:
            raise UsageError(*self._objections)
        self._key_variables = providers.key_variables(options)
        wires = () if options.dry_run else self._wires
        self._upstreams = providers.upstreams(options, wires, keys, self.models.time_scale)
        self.proxy = Proxy(self._upstreams, self.models.names, self.budget)

    def dry_run(self, jobs: int) -> int:
        self._say("Running the plan against the scripted model. Nothing is sent to a provider.")
        found = asyncio.run(estimate(self.plan, self.models, self.budget.prices, jobs, self._say))
        cap = self.budget.cap
        cost = "an unknown cost" if found.dollars is None else f"${found.dollars:.4f}"
        print(f"About {found.requests:,} requests and {found.tokens:,} tokens, at {cost}.")
        print("A real model may take more turns, write more and reason, so take this as a floor.")
        if found.tokens > cap.tokens or (found.dollars or 0) > cap.dollars:
            print(f"--max-cost {cap.dollars:g} or --max-tokens {cap.tokens} would stop the run.")
        for objection in self._objections:
            print(f"The run would be refused: {objection}.")
        if found.errors:
            print(
                f"{found.errors} trials ended in error and are not counted; run them in mock mode."
            )
        return HARNESS_ERROR if found.errors else 0

    def join(self, folder: RunFolder, listener: Listener) -> Listener:
        """Describes the run in its folder, and carries over what earlier sittings spent."""
        self._folder, before = folder, folder.info.get("live", {})
        urls = {wire: upstream.base_url for wire, upstream in self._upstreams.items()}
        prices = {n: p for n in self._names if (p := self.budget.prices.get(n))}
        earlier = {name: Price(**price) for name, price in before.get("prices", {}).items()}
        for key, was, now in (
            ("base_urls", before.get("base_urls"), urls),
            ("prices", earlier, prices),
        ):
            if before and was != now:
                raise UsageError(
                    f"{folder.path}: its {key.replace('_', ' ')} have changed since it began; "
                    "resume with the same, or start a new run with another --out"
                )
        self.budget.spent = Amount(**before.get("spent", {}))
        if before:
            self._keep_caps(before)
        folder.info["price"] = self._one_price()
        folder.info["live"] = {
            "command": before.get("command")
            or shlex.join(["arena", *_without_out(masked_arguments(sys.argv[1:]))]),
            "models": self._names,
            "base_urls": urls,
            "key_variables": {w: v for w, v in self._key_variables.items() if w in urls},
            "prices": {name: asdict(price) for name, price in prices.items()},
            "time_scale": self.models.time_scale,
            "items_left_out": self._left_out,
            "cap": asdict(self.budget.cap),
            "caps_chosen": sorted(self.budget.terms.chosen),
            "set_up_error": before.get("set_up_error"),
        }
        self.budget.on_change = self._save
        self._save()

        def trial_ended(line: TrialRecord, history: History) -> None:
            listener.trial_ended(line | trial_cost(history, self.budget.prices), history)
            self._note_set_up(line["verdict"])

        return replace(listener, trial_ended=trial_ended)

    async def run(self, runner: Runner, jobs: int) -> None:
        task = asyncio.current_task()
        assert task is not None
        self.proxy.on_stop = lambda: task.cancelling() or task.cancel()
        try:
            await runner.run(jobs)
        finally:
            self._note_set_up()

    def stop_status(self, hint: str) -> int | None:
        """Says why the run was stopped, if it was."""
        if (error := self.proxy.stopped) is None:
            return None
        self._say(f"error: {error}. {hint}")
        return USAGE_ERROR if isinstance(error, UsageError) else HARNESS_ERROR

    def _keep_caps(self, before: dict[str, Any]) -> None:
        """Leaving an option out of a resumed run must not raise its cap to the default."""
        budget, given = self.budget, self.budget.terms.chosen
        kept = {"dollars"} - given if given else {"dollars", "tokens"}
        budget.cap = replace(budget.cap, **{unit: before["cap"][unit] for unit in kept})
        chosen = given | kept.intersection(before.get("caps_chosen", ()))
        budget.terms = replace(budget.terms, chosen=chosen)

    def _note_set_up(self, verdict: str = "") -> None:
        """The mark keeps a run from being published, until a resumed trial shows it is mended."""
        live = self._folder.info["live"]
        if isinstance(self.proxy.stopped, SetUpError):
            live["set_up_error"] = str(self.proxy.stopped)
            self._save()
            if verdict == "error":
                self.proxy.on_stop()
        elif live["set_up_error"] and verdict in ("pass", "fail"):
            live["set_up_error"] = None
            self._save()

    def _save(self) -> None:
        # With the requests in flight, so that a run that is killed has not forgotten them.
        self._folder.info["live"]["spent"] = asdict(self.budget.committed)
        self._folder.save_info()

    def _one_price(self) -> dict[str, Any] | None:
        price = self.budget.prices.get(self._names[0]) if len(self._names) == 1 else None
        if price is None:
            return None
        cached = price.input if price.cached_input is None else price.cached_input
        return {"input": price.input, "cached_input": cached, "output": price.output}


def _fit_entries(plan: Plan, options: argparse.Namespace, say: Callable[[str], None]) -> Plan:
    entries = plan.entries
    coders = [entry.name for entry in entries if entry.manifest.executes_code]
    if coders and not options.allow_code_execution:
        danger = f"{', '.join(coders)} would run whatever code the live model writes"
        cure = "add --allow-code-execution, on a machine that you can throw away"
        if "all" not in (comma_list(options.framework) or ["all"]):
            raise UsageError(f"{danger}; leave it out, or {cure}")
        say(f"Left out, since {danger}. To include it, {cure}.")
        entries = tuple(entry for entry in entries if not entry.manifest.executes_code)
    if not options.expected:  # A framework's own expectations are about the scripted model.
        entries = tuple(
            replace(e, framework=replace(e.framework, expectations=())) for e in entries
        )
    return replace(plan, entries=entries)


def _without_out(words: list[str]) -> list[str]:
    kept = zip(words, ["", *words], strict=False)
    return [w for w, before in kept if "--out" not in (w.partition("=")[0], before)]
