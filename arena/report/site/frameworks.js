// All frameworks by weight, and one in full.
"use strict";

const mebibytes = (bytes) => (bytes == null ? "–" : `${number(bytes / 2 ** 20)} MiB`);
const FACTS = {
  "Install size": (entry) => mebibytes(entry.installed_bytes),
  Packages: (entry) => number(entry.packages),
  "Start and import": (entry) => (entry.startup_ms == null ? "–" : `${number(entry.startup_ms / 1000, 1)} s`),
  "Worker's memory": (entry) => mebibytes(entry.resident_bytes),
  "Adapter's lines": (entry) => number(entry.adapter_lines),
  "Tokens, against baseline": (entry) => (entry.tokens.stock ? `${entry.tokens.stock.toFixed(2)}×` : "–"),
  "Model protocols": (entry) => entry.manifest.wires.join(", "),
};

function knownFacts() {
  return Object.entries(FACTS).filter(([, fact]) => Arena.run.entries.some((entry) => fact(entry) !== "–"));
}

Arena.views.frameworks = () => [
  el("h1", null, "Frameworks"),
  lead("Size, packages and memory are those of the process that runs the agent, without any server or child. An adapter is the code by which Arena drives a framework."),
  table(["Framework", ...knownFacts().map(([name]) => name)], Arena.run.entries.map((entry) => [rowHeading(entry), ...knownFacts().map(([, fact]) => fact(entry))])),
];

function declared(feature) {
  if (feature.how) return badge("pass", feature.unsupported ? "in part" : "has it");
  return badge("unsupported", feature.unsupported.startsWith("Not measured:") ? "not measured" : "lacks it");
}

Arena.views.framework = (state) => {
  const entry = entryOf(state.entry);
  if (!entry) return missingEntry(state.entry);
  const { manifest } = entry;
  const { arenas, profiles, guarantees, shipped } = Arena.run;
  const features = Object.entries(manifest.features).map(([name, feature]) => [name.replaceAll("_", " "), declared(feature),
    [feature.how, feature.unsupported, feature.source && `(${feature.source})`].filter(Boolean).join(" ")]);
  const promises = guarantees.filter((need) => need.measured).map((need) => [need.label, answerCell(entry, need), sentence(entry.answers[need.id].why)]);
  const counts = () => arenas.map((arena) => [arena.name, ...profiles.map((profile) => cellSummary(cellOf(entry.key, arena.name, profile)))]);
  return [
    el("h1", null, `${manifest.title} ${entry.version}`),
    lead(manifest.homepage && [outsideLink(manifest.homepage), " · "], link({ view: "compare", a: entry.key }, "Compare with another")),
    el("dl", { class: "facts" }, knownFacts().map(([name, fact]) => el("div", null, el("dt", null, name), el("dd", null, fact(entry))))),
    promises.length > 0 && section("Guarantees", table(["Guarantee", "Answer", "Why"], promises, "list promises")),
    !shipped && section("Trials passed", table(["Arena", ...profiles], counts(), "pair")),
    features.length > 0 && section("Features, as its manifest declares them", table(["Feature", "Declared", "How, or why not"], features)),
    section("Settings other than its defaults", settingsList(manifest.settings)),
  ];
};
