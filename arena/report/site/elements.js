// What the views share. Text only ever enters the page as text nodes.
"use strict";

const Arena = { run: null, details: {}, views: {} };

function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""));
  return element;
}

function place() {
  const state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (!Arena.run.profiles.includes(state.profile)) state.profile = Arena.run.profiles[0];
  return { view: "matrix", ...state };
}

function address(state) {
  return `#${new URLSearchParams({ view: state.view, profile: place().profile, ...state })}`;
}

function link(state, ...children) {
  return el("a", { href: address(state) }, children);
}

function outsideLink(url) {
  return /^https?:\/\//.test(url) ? el("a", { href: url, rel: "noreferrer" }, url) : url;
}

// On a phone, a table with `stacked` shows each row as a card.
function table(heads, rows, kind = "stacked") {
  const cell = (content, index) => el("td", { "data-label": typeof heads[index] === "string" && heads[index] }, el("div", null, content));
  return el("div", { class: "scroll" }, el("table", { class: kind },
    el("thead", null, el("tr", null, heads.map((head) => el("th", { scope: "col" }, head)))),
    el("tbody", null, rows.map(([first, ...rest]) =>
      el("tr", null, el("th", { scope: "row" }, first), rest.map((content, index) => cell(content, index + 1)))))));
}

const SIGNS = { pass: "✓", fail: "✕", silent: "‼", unsupported: "–", error: "?" };

function badge(kind, text) {
  return el("span", { class: `badge ${kind}` }, el("span", { "aria-hidden": "true" }, `${SIGNS[kind]} `), text);
}

function trialBadge(trial) {
  const mark = trial.marks.map((each) => `, ${each}`).join("");
  return trial.silent ? badge("silent", `silently wrong${mark}`) : badge(trial.verdict, trial.verdict + mark);
}

function number(value, digits = 0) {
  return value == null ? "–" : value.toLocaleString("en", { maximumFractionDigits: digits });
}

function entryOf(key) {
  return Arena.run.entries.find((entry) => entry.key === key);
}

function entryName(entry) {
  return `${entry.name} ${entry.version}`.trim() + (entry.key.split("@").length > 2 ? ` (${entry.wire})` : "");
}

function entryLink(entry) {
  return link({ view: "framework", entry: entry.key }, entryName(entry));
}

function cellOf(entry, arena, profile) {
  return Arena.run.cells.find((cell) => cell.entry === entry && cell.arena === arena && cell.profile === profile);
}

function trialsOf(cell) {
  return cell.trials.map(([item, wire, stream, repeat, verdict, outcome, silent, reason, marks], index) =>
    ({ item, wire, stream, repeat, verdict, outcome, silent, reason, marks, index }));
}

function trialLink(cell, { item, wire, repeat }, ...children) {
  const { entry, arena, profile } = cell;
  return link({ view: "trial", profile, entry, arena, item, wire, repeat }, children);
}

function missing() {
  return [el("h1", null, "Not in this run"), el("p", null, link({ view: "matrix" }, "Back to the matrix"))];
}
