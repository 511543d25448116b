// One trial: the evidence behind a verdict.
"use strict";

function loadDetails(cell) {
  return new Promise((resolve, reject) => {
    if (Arena.details[cell.number]) return resolve();
    const onerror = () => reject(new Error(`data/cell-${cell.number}.js is missing. Copy the report's whole folder.`));
    document.head.append(el("script", { src: `data/cell-${cell.number}.js`, onload: resolve, onerror }));
  });
}

// Indents the text itself: parsing it would round big integers and reorder keys.
function indented(body) {
  let depth = 0;
  return body.replace(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{[,:\]}]\s*/g, (token) => {
    const mark = token.trim();
    const newline = () => `\n${"  ".repeat(Math.max(0, Math.min(depth, 40)))}`;
    if (mark === "{" || mark === "[") return (depth += 1, mark + newline());
    if (mark === "}" || mark === "]") return (depth -= 1, newline() + mark);
    return { ",": `,${newline()}`, ":": ": " }[mark] ?? token;
  });
}

function requestBlock(request, open) {
  const text = el("pre", { tabindex: 0 }, indented(request.body));
  const onchange = (event) => { text.textContent = event.target.checked ? request.body : indented(request.body); };
  const cut = request.body.length >= 60000 && " (cut; arena show --request prints it whole)";
  return el("details", { id: `request-${request.number}`, open },
    el("summary", null, `Request ${request.number}: ${number(request.size)} bytes`, cut),
    el("label", null, el("input", { type: "checkbox", onchange }), " exactly as it arrived"), text);
}

function timeline(page, state) {
  const kept = new Set(page.requests.map((request) => request.number));
  return el("ol", { class: "timeline" }, page.moments.map(([ms, actor, text, request]) =>
    el("li", { class: actor.toLowerCase() + (text.startsWith("AGAIN") ? " again" : "") },
      el("span", { class: "time" }, `${number(ms)} ms`), el("b", null, actor),
      el("span", null, text, kept.has(request) && [" ", link({ ...state, request }, "request")]))));
}

function section(title, ...content) {
  return el("section", null, el("h2", null, title), content);
}

function settingsList(settings) {
  if (!settings.length) return el("p", null, "The framework's defaults.");
  return el("ul", null, settings.map((setting) =>
    el("li", null, el("code", null, setting.name), setting.profile === "tuned" && " (tuned)", ` ${setting.reason}`)));
}

function shortfall(shown, total, what) {
  return shown < total && el("p", { class: "lead" }, `The first and last of ${number(total)} ${what}; arena show has them all.`);
}

Arena.views.trial = async (state) => {
  const cell = cellOf(state.entry, state.arena, state.profile);
  const trial = cell && trialsOf(cell).find((each) =>
    each.item === state.item && each.wire === (state.wire ?? each.wire) && each.repeat === Number(state.repeat ?? 1));
  if (!trial) return missing();
  await loadDetails(cell);
  const page = Arena.details[cell.number][trial.index];
  const { entry, arena, profile } = cell;
  return [
    el("p", { class: "lead" }, entryLink(entryOf(entry)), " › ", link({ view: "cell", entry, arena }, arena),
      ` · ${profile} · ${trial.wire}${trial.stream ? ", streamed" : ""}`),
    el("h1", null, trial.item, " ", trialBadge(trial)),
    el("p", null, page.about, page.source && [" From ", outsideLink(page.source)]),
    (trial.reason || trial.verdict === "pass") && el("div", { class: `why ${trial.silent ? "silent" : trial.verdict}` },
      page.findings.length
        ? page.findings.map(([code, text]) => el("p", null, el("code", null, code), ` ${text}`))
        : el("p", null, trial.reason || `Outcome: ${trial.outcome}.`),
      page.known && page.known !== trial.reason && el("p", null, el("b", null, "Cause: "), page.known),
      page.remarks.map((remark) => el("p", null, remark))),
    section("Timeline", page.input && el("p", null, el("b", null, "User: "), page.input), timeline(page, state),
      shortfall(page.moments.length, page.momentCount, "events"),
      el("p", { class: "lead" }, Object.entries(page.figures).map(([name, value]) => `${name.replaceAll("_", " ")}: ${number(value, 2)}`).join(" · ")),
      el("details", null, el("summary", null, "The item's checks"), el("pre", { tabindex: 0 }, page.checks.map((check) => JSON.stringify(check)).join("\n"))),
      page.log && el("details", null, el("summary", null, "Traceback or log"), el("pre", { tabindex: 0 }, page.log))),
    page.requests.length > 0 && [
      section("Requests", page.requests.map((request) => requestBlock(request, request.number === Number(state.request))),
        shortfall(page.requests.length, page.requestCount, "requests")),
      section("What the framework added to the prompt", page.added.length
        ? page.added.map((added) => el("details", { open: added.text.length < 300 }, el("summary", null, added.place), el("pre", { tabindex: 0 }, added.text)))
        : el("p", null, "Nothing.")),
    ],
    section("Settings", settingsList(page.settings)),
    section("Commands", Object.entries(page.commands).map(([label, command]) => [el("p", null, label), el("pre", { tabindex: 0 }, command)])),
  ];
};
