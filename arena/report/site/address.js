// The address holds the whole state, so every view has a link.
"use strict";

// These go along from one view to the next.
const CARRIED = ["profile", "needs"];

function given() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function address(state) {
  const carried = Object.entries(given()).filter(([name]) => CARRIED.includes(name));
  const whole = { view: state.view, ...Object.fromEntries(carried), ...state };
  return `#${new URLSearchParams(Object.entries(whole).filter(([, value]) => value != null && value !== ""))}`;
}

// Not a navigation, so the page and the focus stay as they are.
function remember(state) {
  history.replaceState(null, "", address(state));
  document.body.dataset.shown = location.hash;
}

function link(state, ...children) {
  return el("a", { href: address(state) }, children);
}

function entryLink(entry) {
  return link({ view: "framework", entry: entry.key }, entry.label);
}

function trialAddress(entry, { profile, arena, item, wire, repeat }, more) {
  return address({ view: "trial", profile, entry, arena, item, wire, repeat, ...more });
}

function trialLink(cell, trial, ...children) {
  return el("a", { href: trialAddress(cell.entry, { ...cell, ...trial }) }, children);
}

function missing(what, held) {
  return [
    el("h1", null, "Not in this report"),
    el("p", null, `The link names ${what}, which is not here.`, held && ` The report has ${held.join(", ")}.`),
    el("p", null, el("a", { href: "#" }, "To its first page")),
  ];
}

function missingEntry(key) {
  return missing(key ?? "no framework", Arena.run.entries.map((entry) => entry.key));
}
