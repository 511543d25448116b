// Failures grouped by cause: those of a recorded application, of a search, or of any run.
"use strict";

function causeCard({ title, text, remark, trials }) {
  const several = new Set(trials.map((trial) => trial.profile)).size > 1;
  const links = trials.map((trial) => el("a", { href: trialAddress(trial.entry, trial) }, trial.item, several && ` (${trial.profile})`));
  return el("article", null, el("h3", null, title),
    text && el("p", null, text),
    remark && el("p", null, el("b", null, `${remark[0]}: `), remark[1]),
    links.length > 0 && el("p", { class: "links" }, links));
}

Arena.views.causes = () => {
  const { title, notes, listed } = Arena.run.causes;
  const groups = grouped(listed, (cause) => cause.group);
  const group = ([name, causes], place) => (name
    ? el("details", { open: place === 0 }, el("summary", null, el("h2", null, `${name} (${causes.length} cause${causes.length > 1 ? "s" : ""})`)), causes.map(causeCard))
    : causes.map(causeCard));
  return [
    el("h1", null, title),
    notes.map((note) => lead(note)),
    runCaveats(),
    el("div", { class: "prose" }, groups.length ? groups.map(group) : el("p", null, "No trial failed.")),
  ];
};
