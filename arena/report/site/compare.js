// Any two side by side.
"use strict";

// Two that fail one item in different ways differ too.
function differences(cells) {
  const identity = (trial) => `${trial.repeat} ${trial.item}`;
  const behaviour = (trial) => [trial.verdict, trial.silent, trial.marks.includes("by a stop"), ...[...trial.codes].sort()].join();
  const theirs = new Map(trialsOf(cells[1]).map((trial) => [identity(trial), trial]));
  const side = (trial, place) => [trialLink(cells[place], trial, trialBadge(trial)), el("small", null, trial.codes.join(", "))];
  return trialsOf(cells[0]).map((trial) => [trial, theirs.get(identity(trial))])
    .filter(([a, b]) => b && behaviour(a) !== behaviour(b))
    .map((pair) => [`${cells[0].arena} / ${pair[0].item}`, ...pair.map(side)]);
}

function comparedTrials(pair, profile, heads) {
  const cells = Arena.run.arenas.map((arena) => pair.map((entry) => cellOf(entry.key, arena.name, profile)));
  const tokens = (cell) => cell?.tokens_ratio != null && el("small", null, `${cell.tokens_ratio.toFixed(2)}× baseline's tokens`);
  const rows = Arena.run.arenas.map((arena, row) => [arena.name, ...cells[row].map((cell) => [cellSummary(cell), tokens(cell)])]);
  const differing = cells.filter((both) => both.every(Boolean)).flatMap(differences);
  return [
    section(`Trials passed under ${profile}`, table(heads("Arena"), rows, "pair")),
    section(`Items on which they differ (${differing.length})`, differing.length > 0 && table(heads("Item"), differing, "pair")),
  ];
}

Arena.views.compare = (state) => {
  const { entries, guarantees, shipped } = Arena.run;
  const usual = [...entries.filter((entry) => !entry.control), ...entries];
  const absent = [state.a, state.b].find((key) => key && !entryOf(key));
  if (absent || !entries.length) return missingEntry(absent);
  const first = entryOf(state.a) ?? usual[0];
  const pair = [first, entryOf(state.b) ?? usual.find((entry) => entry !== first) ?? first];
  const picker = (name, side) => {
    const onchange = ({ target }) => { location.hash = address({ view: "compare", a: pair[0].key, b: pair[1].key, [name]: target.value }); };
    return el("label", null, side ? "with " : "Compare ", el("select", { id: `side-${name}`, onchange },
      entries.map((entry) => el("option", { value: entry.key, selected: entry === pair[side] }, entry.label))));
  };
  const heads = (title) => [title, ...pair.map((entry) => entry.label)];
  const promises = guarantees.filter((need) => need.measured).map((need) => [need.label, ...pair.map((entry) => answerCell(entry, need))]);
  return [
    el("h1", null, "Side by side"),
    el("p", { class: "pickers" }, ["a", "b"].map(picker)),
    promises.length > 0 && table(heads("Guarantee"), promises, "pair"),
    section("Weight", table(heads("Measure"), knownFacts().map(([name, fact]) => [name, ...pair.map(fact)]), "pair")),
    !shipped && comparedTrials(pair, state.profile, heads),
  ];
};
