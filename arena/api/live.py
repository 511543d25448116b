"""What live mode adds to a run."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import Any

from arena.api.options import MAX_COST, MAX_TOKENS, TIME_SCALE, RunOptions, as_path, comma_list
from arena.api.providers import Providers, keys_withheld
from arena.api.selection import check_coverage, make_plan
from arena.errors import UsageError
from arena.history.record import History
from arena.model.live.proxy import Proxy, SetUpError
from arena.model.prices import Price, load_prices
from arena.run.budget import Amount, Budget, Terms, trial_cost
from arena.run.estimate import Estimate, estimate
from arena.run.execution import Execution, Progress
from arena.run.folder import RunFolder, TrialRecord, TrialWriter
from arena.run.interruption import Interrupter
from arena.run.live_plan import for_live, wires_used, with_wires_for
from arena.run.plan import Plan
from arena.run.runner import Listener, Runner
from arena.run.task import Models


@contextlib.contextmanager
def live_execution(
    options: RunOptions, progress: Progress, interrupter: Interrupter
) -> Iterator["Live"]:
    with keys_withheld(options) as keys:  # Before a handler is loaded or an installer runs.
        yield Live(options, keys, progress, interrupter)


class Live(Execution):
    def __init__(
        self, options: RunOptions, keys: dict[str, str], progress: Progress, by: Interrupter
    ) -> None:
        say = progress.say
        plan, self._left_out = for_live(_fit_entries(make_plan(options, say), options, say))
        providers = Providers(options)
        plan = with_wires_for(plan, providers.models["chat"])
        super().__init__(plan, progress, options.jobs, interrupter=by)
        if self._left_out:
            say(f"Leaving out {self._left_out} items that need the scripted model or its faults.")
            if not any(plan.selects(item) for arena in plan.arenas for item in arena.items):
                raise UsageError("no chosen item can run live; choose others, or drop --mode live")
        self.models = Models(providers.models, options.time_scale or TIME_SCALE)
        self._wires = wires_used(self.plan)
        self._names = sorted({self.models.names[wire] for wire in self._wires})
        cap = Amount(options.max_tokens or MAX_TOKENS, options.max_cost or MAX_COST)
        given = {"tokens": options.max_tokens, "dollars": options.max_cost}
        chosen = frozenset(unit for unit, value in given.items() if value)
        terms = Terms(self.models.names, providers.remote_wires, chosen)
        self.budget = Budget(cap, load_prices(as_path(options.prices)), terms)
        objections = (self.budget.objection(w, self.models.names[w]) for w in self._wires)
        self._objections = list(dict.fromkeys(filter(None, objections)))
        if self._objections and not options.dry_run:
            raise UsageError(*self._objections)
        self._key_variables, self._command = providers.named_variables, options.command()
        wires = () if options.dry_run else self._wires
        self._upstreams = providers.upstreams(wires, keys, self.models.time_scale)
        self.service = self.proxy = Proxy(self._upstreams, self.models.names, self.budget)
        check_coverage(plan, options)

    def estimate(self) -> Estimate:
        say, cap, prices = self.progress.say, self.budget.cap, self.budget.prices
        say("Running the plan against the scripted model. Nothing is sent to a provider.")
        found = self.interrupter.run(
            lambda: estimate(self.plan, self.models, prices, self.jobs, say)
        )
        warnings = [f"The run would be refused: {each}." for each in self._objections]
        if found.tokens > cap.tokens or (found.dollars or 0) > cap.dollars:
            caps = f"--max-cost {cap.dollars:g} or --max-tokens {cap.tokens}"
            warnings.insert(0, f"{caps} would stop the run.")
        return replace(found, warnings=tuple(warnings))

    def play(self, folder: RunFolder, cold: bool = False) -> BaseException | None:
        interruption = super().play(folder, cold)
        return self.proxy.stopped or interruption

    def _listener(self, folder: RunFolder, writer: TrialWriter, done: set[Any]) -> Listener:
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
            "command": before.get("command") or self._command,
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
        listener = super()._listener(folder, writer, done)

        def trial_ended(line: TrialRecord, history: History) -> None:
            listener.trial_ended(line | trial_cost(history, self.budget.prices), history)
            self._note_set_up(line["verdict"])

        return replace(listener, trial_ended=trial_ended)

    async def _run(self, runner: Runner) -> None:
        task = asyncio.current_task()
        assert task is not None
        self.proxy.on_stop = lambda: task.cancelling() or task.cancel()
        try:
            await runner.run(self.jobs)
        finally:
            self._note_set_up()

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


def _fit_entries(plan: Plan, options: RunOptions, say: Callable[[str], None]) -> Plan:
    entries = plan.entries
    coders = [entry.name for entry in entries if entry.manifest.executes_code]
    if coders and not options.allow_code_execution:
        danger = f"{', '.join(coders)} would run whatever code the live model writes"
        cure = "add --allow-code-execution, on a machine that you can throw away"
        if "all" not in (comma_list(options.frameworks) or ["all"]):
            raise UsageError(f"{danger}; leave it out, or {cure}")
        say(f"Left out, since {danger}. To include it, {cure}.")
        entries = tuple(entry for entry in entries if not entry.manifest.executes_code)
    if not options.expected:  # A framework's own expectations are about the scripted model.
        entries = tuple(
            replace(e, framework=replace(e.framework, expectations=())) for e in entries
        )
    return replace(plan, entries=entries)
