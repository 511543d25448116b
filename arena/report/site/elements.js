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

function section(title, ...content) {
  return el("section", null, el("h2", null, title), content);
}

function lead(...content) {
  return el("p", { class: "lead" }, content);
}

function outsideLink(url) {
  return /^https?:\/\//.test(url) ? el("a", { href: url, rel: "noreferrer" }, url) : url;
}

// On a phone each row becomes a card, in which a cell is labelled with its column's heading.
function table(heads, rows, kind = "list") {
  const label = (head) => (typeof head === "string" ? head : head[0]);
  const cell = (content, index) => el("td", { "data-label": label(heads[index + 1]) }, el("div", null, content));
  return el("table", { class: kind },
    el("thead", null, el("tr", null, heads.map((head) => el("th", { scope: "col" }, head)))),
    el("tbody", null, rows.map(([first, ...rest]) => el("tr", null, el("th", { scope: "row" }, first), rest.map(cell)))));
}

function terms(pairs) {
  return el("dl", { class: "terms" }, pairs.map(([term, meaning]) => el("div", null, el("dt", null, term), el("dd", null, meaning))));
}

const SIGNS = { pass: "✓", setting: "✓", fail: "✕", no: "✕", silent: "‼", unsupported: "–", error: "?", unknown: "?" };

function signed(kind, text) {
  return [el("span", { "aria-hidden": "true" }, `${SIGNS[kind]} `), text];
}

function badge(kind, text) {
  return el("span", { class: `badge ${kind}` }, signed(kind, text));
}

function trialBadge(trial) {
  const mark = trial.marks.map((each) => `, ${each}`).join("");
  return trial.silent ? badge("silent", `silently wrong${mark}`) : badge(trial.verdict, trial.verdict + mark);
}

function number(value, digits = 0) {
  return value == null ? "–" : value.toLocaleString("en", { maximumFractionDigits: digits });
}

function grouped(things, key) {
  const groups = new Map();
  for (const each of things) groups.set(key(each), [...(groups.get(key(each)) ?? []), each]);
  return [...groups];
}

function settingsList(settings) {
  if (!settings.length) return el("p", null, "The framework's defaults.");
  return el("ul", null, settings.map((setting) =>
    el("li", null, el("code", null, setting.name), setting.profile === "tuned" && " (tuned)", ` ${setting.reason}`)));
}

function entryOf(key) {
  return Arena.run.entries.find((entry) => entry.key === key);
}

function cellOf(entry, arena, profile) {
  return Arena.run.cells.find((cell) => cell.entry === entry && cell.arena === arena && cell.profile === profile);
}

function trialsOf(cell) {
  return cell.trials.map(([item, wire, stream, repeat, verdict, outcome, silent, reason, marks, codes], index) =>
    ({ item, wire, stream, repeat, verdict, outcome, silent, reason, marks, codes, index }));
}
