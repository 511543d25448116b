// The first screen, and the items behind one of its cells.
"use strict";

function cellSummary(cell) {
  if (!cell) return el("span", { class: "cell absent" }, "not run");
  const total = cell.trials.length;
  const { entry, arena, profile } = cell;
  let kind = "pass";
  if (cell.unsupported > cell.passed) kind = "unsupported";
  if (cell.failed || cell.varies) kind = "fail";
  if (cell.silently_wrong) kind = "silent";
  if (cell.errors) kind = "error";
  const counts = { error: cell.errors, silent: cell.silently_wrong, loud: cell.failed - cell.silently_wrong, "n/a": cell.unsupported,
    "by\u00a0a\u00a0stop": cell.stopped, unchallenged: cell.unchallenged, "may\u00a0vary": cell.varies, "†": cell.own_lines };
  const detail = Object.entries(counts).filter(([, count]) => count).map(([name, count]) => `${count}\u00a0${name}`).join(", ");
  const spoken = `${arena}: ${cell.passed} passed (${cell.stopped} by a stop), ${cell.failed} failed (${cell.silently_wrong} silently), `
    + `${cell.unsupported} unsupported, ${cell.errors} errors, ${cell.varies} may vary, ${cell.own_lines} by the adapter's own lines`;
  return el("a", { class: `cell ${kind}`, href: address({ view: "cell", profile, entry, arena }), "aria-label": spoken, title: spoken },
    cell.unsupported === total ? el("b", null, "n/a") : [el("b", null, `${SIGNS[kind]} ${cell.passed}/${total}`), el("small", null, detail)]);
}

function breakable(name) {
  return name.split(/(?<=_)/).map((part) => [part, el("wbr")]);
}

Arena.views.matrix = ({ profile }) => {
  const { run } = Arena;
  const heads = run.arenas.map((arena) => el("span", { title: arena.description }, breakable(arena.name)));
  const rows = run.entries.map((entry) => {
    const tags = [entry.version, entry.wire, entry.manifest.control && "control", entry.manifest.legacy && "legacy"];
    return [
      [link({ view: "framework", entry: entry.key }, breakable(entry.name)), el("small", null, tags.filter(Boolean).join(" · "))],
      ...run.arenas.map((arena) => cellSummary(cellOf(entry.key, arena.name, profile))),
    ];
  });
  return [
    el("h1", null, "What each framework did"),
    el("p", { class: "lead" }, `${run.mode} mode · ${run.date} · ${profile} settings · trials passed, of those planned. `,
      run.recorded < run.planned && el("strong", null, `Unfinished: ${run.recorded} of ${run.planned} trials.`)),
    run.live?.caveats.map((caveat) => el("p", { class: "lead" }, caveat)),
    table(["Framework", ...heads], rows, "matrix"),
    el("p", { class: "legend" }, badge("pass", "no failure"), badge("fail", "loud: failed without misleading the caller"),
      badge("silent", "silent: went wrong and reported success"), badge("unsupported", "n/a: no such feature, or not measured"), badge("error", "the harness failed")),
    el("p", { class: "lead" }, "By a stop: passed by stopping at the fault, without recovering. Unchallenged: the way it asks leaves no room for the item's oddity. May vary: turns on a race inside the framework. †: passed by lines of the adapter's own. ", run.notes[0]),
    run.live && passRates(run.live),
  ];
};

function passRates({ table: [heads, ...rows], notes }) {
  return section("Pass rates", [table(heads, rows), el("ul", { class: "lead" }, notes.map((note) => el("li", null, note)))]);
}

function costLine(cell) {
  const ratio = (value) => (value == null ? "" : ` (${value.toFixed(2)}× baseline)`);
  return cell.tokens != null && `A trial, on average: ${number(cell.model_calls, 1)} model calls${ratio(cell.model_calls_ratio)}, `
    + `${number(cell.tokens)} tokens${ratio(cell.tokens_ratio)}. Median latency ${number(cell.latency_median_ms)} ms.`;
}

Arena.views.cell = ({ entry, arena, profile }) => {
  const cell = cellOf(entry, arena, profile);
  if (!cell) return missing();
  const rank = (trial) => (trial.silent ? 0 : ["fail", "error", "pass", "unsupported"].indexOf(trial.verdict) + 1);
  const rows = trialsOf(cell).sort((a, b) => rank(a) - rank(b)).map((trial) => [
    trialLink(cell, trial, trial.item, trial.repeat > 1 && ` (repeat ${trial.repeat})`),
    trialBadge(trial),
    ["silently wrong", "unsupported", "error"].includes(trial.outcome) ? "" : trial.outcome,
    trial.reason,
  ]);
  return [
    el("h1", null, entryLink(entryOf(entry)), ` on ${arena}`),
    el("p", { class: "lead" }, Arena.run.arenas.find((each) => each.name === arena).description, " ", costLine(cell)),
    table(["Item", "Verdict", "Outcome", "Why"], rows),
  ];
};

Arena.views.charts = ({ profile }) => [
  el("h1", null, "Charts"),
  (Arena.run.charts[profile] ?? []).map((source) =>
    el("div", { class: "scroll chart", tabindex: 0 }, el("img", { src: source, alt: `Chart of ${source.split(`${profile}-`)[1].slice(0, -4)}` }))),
];
