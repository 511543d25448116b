// The counts: every framework on every arena, and the items behind one cell.
"use strict";

const MOST_COLUMNS = 6;

// Its length in each colour is the share of the trials.
function shareBar(shares) {
  return el("span", { class: "shares", "aria-hidden": "true" }, Object.entries(shares).filter(([, count]) => count).map(([kind, count]) => {
    const part = el("span", { class: `share-${kind}` });
    part.style.flexGrow = count;
    return part;
  }));
}

function cellSummary(cell) {
  if (!cell) return el("span", { class: "cell unknown" }, "not run");
  const { entry, arena, profile, passed, stopped, unsupported, errors: error, silently_wrong: silent } = cell;
  const [total, loud] = [cell.trials.length, cell.failed - silent];
  const counts = { error, silent, loud, "n/a": unsupported, "by a stop": stopped, unchallenged: cell.unchallenged, "may vary": cell.varies, "†": cell.own_lines };
  const detail = Object.entries(counts).filter(([, count]) => count).map(([name, count]) => `${count} ${name}`.replaceAll(" ", "\u00a0")).join(", ");
  const spoken = `${entryOf(entry).label} on ${arena}: ${passed} of ${total} passed. ${detail}`;
  return el("a", { class: "cell count", href: address({ view: "cell", profile, entry, arena }), "aria-label": spoken },
    el("b", null, unsupported === total ? "n/a" : `${passed}/${total}`),
    shareBar({ pass: passed - stopped, stopped, unsupported, error, loud, silent }),
    unsupported < total && el("small", null, detail));
}

function countTable(arenas, profile) {
  const heads = arenas.map((arena) => [arena.name, el("small", null, arena.description)]);
  const rows = Arena.run.entries.map((entry) => [rowHeading(entry), ...arenas.map((arena) => cellSummary(cellOf(entry.key, arena.name, profile)))]);
  return table(["Framework", ...heads], rows, "grid");
}

Arena.views.matrix = ({ profile }) => {
  const { arenas, live, circumstances, caveats } = Arena.run;
  const columns = Math.ceil(arenas.length / Math.ceil(arenas.length / MOST_COLUMNS));
  const key = (kind, name) => [shareBar({ [kind]: 1 }), name];
  return [
    el("h1", null, "Trials passed, of those planned"),
    lead(`An arena is a set of tasks on one topic, and a trial is one task on one framework. Measured ${circumstances}. ${caveats}`),
    runCaveats(),
    live && section("Pass rates", table(live.table[0], live.table.slice(1)), el("ul", { class: "lead" }, live.notes.map((note) => el("li", null, note)))),
    grouped(arenas, (arena) => Math.floor(arenas.indexOf(arena) / columns)).map(([, some]) => countTable(some, profile)),
    terms([
      [key("pass", "passed"), "Nothing went wrong."],
      [key("stopped", "by a stop"), "It passed by stopping at the fault, and did not recover."],
      [key("silent", "silent"), "It went wrong, and reported success."],
      [key("loud", "loud"), "It failed, and did not mislead its caller."],
      [key("unsupported", "n/a"), "It lacks the feature, or that was not measured."],
      [key("error", "error"), "Arena or the machine failed."],
      ["unchallenged", "It passed, but its way of asking leaves no room for the oddity."],
      ["may vary", "The verdict turns on a race inside the framework."],
      ["†", "It passed by lines of Arena's adapter."],
      ["stock, tuned", "The framework as it comes, and with the settings that its docs advise."],
    ]),
  ];
};

function costLine(cell) {
  const ratio = (value) => (value == null ? "" : ` (${value.toFixed(2)}× baseline)`);
  return cell.tokens != null && `A trial, on average: ${number(cell.model_calls, 1)} model calls${ratio(cell.model_calls_ratio)}, `
    + `${number(cell.tokens)} tokens${ratio(cell.tokens_ratio)}. Median latency ${number(cell.latency_median_ms)} ms.`;
}

Arena.views.cell = ({ entry, arena, profile }) => {
  if (!entryOf(entry)) return missingEntry(entry);
  const cell = cellOf(entry, arena, profile);
  if (!cell) return missing(`${arena} under ${profile}`);
  const rank = (trial) => (trial.silent ? 0 : ["fail", "error", "pass", "unsupported"].indexOf(trial.verdict) + 1);
  const rows = trialsOf(cell).sort((a, b) => rank(a) - rank(b)).map((trial) => [
    trialLink(cell, trial, trial.item, trial.repeat > 1 && ` (repeat ${trial.repeat})`),
    trialBadge(trial),
    ["silently wrong", "unsupported", "error"].includes(trial.outcome) ? "" : trial.outcome,
    trial.reason,
  ]);
  return [
    el("h1", null, entryLink(entryOf(entry)), ` on ${arena}`),
    lead(Arena.run.arenas.find((each) => each.name === arena).description, " ", costLine(cell)),
    table(["Item", "Verdict", "Outcome", "Why"], rows),
  ];
};
