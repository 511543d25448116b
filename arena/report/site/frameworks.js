// One framework, all of them by weight, and any two side by side.
"use strict";

const mebibytes = (bytes) => (bytes == null ? "–" : `${number(bytes / 2 ** 20)} MiB`);
const FACTS = {
  "Install size": (entry) => mebibytes(entry.installed_bytes),
  Packages: (entry) => number(entry.packages),
  "Start and import": (entry) => (entry.startup_ms == null ? "–" : `${number(entry.startup_ms / 1000, 1)} s`),
  "Worker's memory": (entry) => mebibytes(entry.resident_bytes),
  "Adapter's lines": (entry) => number(entry.adapter_lines),
  Wires: (entry) => entry.manifest.wires.join(", "),
};

Arena.views.frameworks = () => [
  el("h1", null, "Frameworks"),
  el("p", { class: "lead" }, "Size, packages and memory are the Python worker's, without any server or child. Lines cover every feature that the adapter serves."),
  table(["Framework", ...Object.keys(FACTS)], Arena.run.entries.map((entry) => [entryLink(entry), ...Object.values(FACTS).map((fact) => fact(entry))])),
];

Arena.views.framework = (state) => {
  const entry = entryOf(state.entry);
  if (!entry) return missing();
  const { manifest } = entry;
  const features = Object.entries(manifest.features).map(([name, feature]) => [name.replaceAll("_", " "),
    feature.how ? badge("pass", feature.unsupported ? "in part" : "has it") : badge("unsupported", feature.unsupported.startsWith("Not measured:") ? "not measured" : "lacks it"),
    [feature.how, feature.unsupported, feature.source && `(${feature.source})`].filter(Boolean).join(" ")]);
  const cells = Arena.run.arenas.map((arena) => [breakable(arena.name), ...Arena.run.profiles.map((profile) => cellSummary(cellOf(entry.key, arena.name, profile)))]);
  return [
    el("h1", null, `${manifest.title} ${entry.version}`),
    el("p", { class: "lead" }, manifest.homepage && [outsideLink(manifest.homepage), " · "], link({ view: "compare", a: entry.key }, "Compare with another")),
    el("dl", { class: "facts" }, Object.entries(FACTS).map(([name, fact]) => el("div", null, el("dt", null, name), el("dd", null, fact(entry))))),
    section("Results", table(["Arena", ...Arena.run.profiles], cells, "matrix narrow")),
    section("Features, as its manifest declares them", table(["Feature", "Declared", "How, or why not"], features)),
    section("Settings other than its defaults", settingsList(manifest.settings)),
  ];
};

function differences(cells) {
  const identity = (trial) => `${trial.repeat} ${trial.item}`;
  const theirs = new Map(trialsOf(cells[1]).map((trial) => [identity(trial), trial]));
  return trialsOf(cells[0]).map((trial) => [trial, theirs.get(identity(trial))])
    .filter(([a, b]) => b && (a.verdict !== b.verdict || a.silent !== b.silent))
    .map((pair) => [`${cells[0].arena} / ${pair[0].item}`, ...pair.map((trial, side) => trialLink(cells[side], trial, trialBadge(trial)))]);
}

Arena.views.compare = (state) => {
  const { entries, arenas } = Arena.run;
  const usual = [...entries.filter((entry) => !entry.manifest.control), ...entries];
  const first = entryOf(state.a) ?? usual[0];
  if (!first) return missing();
  const pair = [first, entryOf(state.b) ?? usual.find((entry) => entry !== first) ?? first];
  const picker = (name, side) => el("label", null, side ? "with " : "Compare ",
    el("select", { id: `side-${name}`, onchange: ({ target }) => { location.hash = address({ view: "compare", a: pair[0].key, b: pair[1].key, [name]: target.value }); } },
      entries.map((entry) => el("option", { value: entry.key, selected: entry === pair[side] }, entryName(entry)))));
  const cells = arenas.map((arena) => pair.map((entry) => cellOf(entry.key, arena.name, state.profile)));
  const heads = (title) => [title, ...pair.map(entryName)];
  const tokens = (cell) => cell?.tokens_ratio != null && el("small", null, `${cell.tokens_ratio.toFixed(2)}× baseline's tokens`);
  const differing = cells.filter((both) => both.every(Boolean)).flatMap(differences);
  return [
    el("h1", null, "Side by side"),
    el("p", { class: "pickers" }, ["a", "b"].map(picker)),
    table(heads("Arena"), arenas.map((arena, row) => [breakable(arena.name), ...cells[row].map((cell) => [cellSummary(cell), tokens(cell)])]), "matrix narrow"),
    section("Weight", table(heads("Measure"), Object.entries(FACTS).map(([name, fact]) => [name, ...pair.map(fact)]), "narrow")),
    section(`Items on which they differ (${differing.length})`, differing.length > 0 && table(heads("Item"), differing, "narrow")),
  ];
};
