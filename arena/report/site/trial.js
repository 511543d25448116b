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

function requestBlock(request) {
  const text = el("pre", { tabindex: 0 }, indented(request.body));
  const onchange = (event) => { text.textContent = event.target.checked ? request.body : indented(request.body); };
  const cut = request.body.length >= 60000 && " (cut; arena show --request prints it whole)";
  return el("details", { id: `request-${request.number}` },
    el("summary", null, `Request ${request.number}: ${number(request.size)} bytes`, cut),
    el("label", null, el("input", { type: "checkbox", onchange }), " exactly as it arrived"), text);
}

function showRequest(request) {
  const block = document.getElementById(`request-${request}`);
  if (!block) return;
  block.open = true;
  block.querySelector("summary").focus({ preventScroll: true });
  block.scrollIntoView();
}

function requestLink(state, request) {
  const onclick = (event) => {
    event.preventDefault();
    remember({ ...state, request });
    showRequest(request);
  };
  return el("a", { href: address({ ...state, request }), onclick }, "request");
}

function timeline(page, state) {
  const kept = new Set(page.requests?.map((request) => request.number));
  return el("ol", { class: "timeline" }, page.moments.map(([ms, actor, text, request]) =>
    el("li", { class: actor.toLowerCase() + (text.includes("AGAIN: ") && actor === "EFFECT" ? " again" : "") },
      el("span", { class: "time" }, `${number(ms)} ms`), el("b", null, actor),
      el("span", null, text, kept.has(request) && [" ", requestLink(state, request)]))));
}

function shortfall(shown, total, what) {
  return shown < total && lead(`The first and last of ${number(total)} ${what}; arena show has them all.`);
}

function folded(title, text, open = false) {
  return el("details", { open }, el("summary", null, title), el("pre", { tabindex: 0 }, text));
}

function verdictBox(trial, page) {
  const findings = page.findings.map(([code, text]) => el("p", null, el("code", null, code), ` ${text}`));
  return el("div", { class: `why ${trial.silent ? "silent" : trial.verdict}` },
    findings.length ? findings : el("p", null, trial.reason || `Outcome: ${trial.outcome}.`),
    page.known && page.known !== trial.reason && el("p", null, el("b", null, "Cause: "), page.known),
    page.remarks.map((remark) => el("p", null, remark)));
}

function requestSections({ requests, requestCount, added }) {
  return [
    section("Requests", requests.map(requestBlock), shortfall(requests.length, requestCount, "requests")),
    section("What the framework added to the prompt", added.length
      ? added.map(({ place: where, text }) => folded(where, text, text.length < 300))
      : el("p", null, "Nothing.")),
  ];
}

function offer([label, command, whole]) {
  if (whole) return [el("p", null, label), el("pre", { class: "command", tabindex: 0 }, command)];
  return el("p", null, `${label}: the run does not hold every path or secret that this takes, so fill them in. `, el("code", null, command));
}

Arena.views.trial = async (state) => {
  const entry = entryOf(state.entry);
  if (!entry) return missingEntry(state.entry);
  const cell = cellOf(entry.key, state.arena, state.profile);
  const trial = cell && trialsOf(cell).find((each) =>
    each.item === state.item && each.wire === (state.wire ?? each.wire) && each.repeat === Number(state.repeat ?? 1));
  if (!trial) return missing(`the trial ${state.arena} / ${state.item} under ${state.profile}`);
  await loadDetails(cell);
  const page = Arena.details[cell.number][trial.index];
  const { arena, profile } = cell;
  const need = guaranteeOf(state.need);
  return el("div", { class: "prose" },
    lead(entryLink(entry), " › ", Arena.run.shipped ? arena : link({ view: "cell", entry: entry.key, arena }, arena),
      ` · ${profile} settings · model protocol: ${trial.wire}${trial.stream ? ", streamed" : ""}`),
    need && claim(entry, need, state),
    el("h1", null, trial.item, " ", trialBadge(trial)),
    el("p", null, page.about, page.source && [" From ", outsideLink(page.source)]),
    verdictBox(trial, page),
    section("Timeline", page.input && el("p", null, el("b", null, "User: "), page.input), timeline(page, state),
      shortfall(page.moments.length, page.momentCount, "events"),
      page.figures && lead(Object.entries(page.figures).map(([name, value]) => `${name.replaceAll("_", " ")}: ${number(value, 2)}`).join(" · ")),
      page.checks?.length > 0 && folded("The item's checks", page.checks.map((check) => JSON.stringify(check)).join("\n")),
      page.log && folded("Traceback or log", page.log)),
    page.requests?.length > 0 && requestSections(page),
    section("Commands", !Arena.run.shipped && lead("For the folder in which this report was made."), page.commands.map(offer)),
    section("Settings", settingsList(entry.manifest.settings.filter((setting) => page.settings.includes(setting.name)))));
};
