// The first screen: a row for each framework, and a column for each promise.
"use strict";

const WITH_A_SETTING = "yes with a setting";
const ANSWER_KINDS = { yes: "pass", [WITH_A_SETTING]: "setting", no: "no", "not measured": "unknown" };

function answerKind(answer) {
  return answer.lacks ? "unsupported" : ANSWER_KINDS[answer.status];
}

function guaranteeOf(id) {
  return Arena.run.guarantees.find((each) => each.id === id);
}

function evidenceAddress(entry, need, evidence) {
  return trialAddress(entry.key, evidence, { need: need.id });
}

function answerCell(entry, need) {
  const answer = entry.answers[need.id];
  const kind = answerKind(answer);
  const [word, ...rest] = answer.words.replace(/ †$/, "").split(", ");
  const content = [el("b", null, signed(kind, word), answer.by_the_adapter && " †"), rest.length > 0 && el("small", null, ` ${rest.join(", ")}`)];
  const attributes = { class: `cell ${kind}`, "data-entry": entry.key, "data-need": need.id };
  if (!answer.evidence) return el("span", { ...attributes, title: answer.why }, content);
  const href = evidenceAddress(entry, need, answer.evidence);
  return el("a", { ...attributes, href, "aria-label": `${entry.label}. ${need.label}: ${answer.words}` }, content);
}

function rowHeading(entry) {
  const note = entry.control ? "control" : entry.manifest.legacy && "legacy";
  return [entryLink(entry), note && el("small", null, note)];
}

function guaranteeTable(needs) {
  const rows = Arena.run.entries.map((entry) => [rowHeading(entry), ...needs.map((need) => answerCell(entry, need))]);
  return table(["Framework", ...needs.map((need) => need.label)], rows, "grid");
}

function remedyList(remedies) {
  return el("ul", null, remedies.map(({ name, reason, beside }) =>
    el("li", null, el("code", null, name), `. ${reason}`, beside.length > 0 && el("small", null, `Measured beside: ${beside.join("; ")}.`))));
}

function sentence(text) {
  return `${text[0].toUpperCase()}${text.slice(1)}${text.endsWith(".") ? "" : "."}`;
}

// Above the trial that an answer cites.
function claim(entry, need, state) {
  const answer = entry.answers[need.id];
  const counts = Object.entries(answer.counts).map(([name, count]) => `${count} ${name}`).join(", ");
  const [other, words] = state.profile === answer.evidence?.profile ? [answer.without, "without"] : [answer.evidence, "with"];
  return el("aside", { class: "claim" },
    el("p", null, el("b", null, need.label), " ", badge(answerKind(answer), answer.status)),
    answer.settings.length > 0 && remedyList(answer.settings),
    el("p", null, sentence(answer.why), answer.why_without && ` ${sentence(`without the setting: ${answer.why_without}`)}`),
    lead(`Its trials under ${answer.evidence?.profile}: ${counts}. `,
      answer.without && el("a", { href: evidenceAddress(entry, need, other) }, `See a trial ${words} the setting`)));
}

function runCaveats() {
  const { recorded, planned, live } = Arena.run;
  return [recorded < planned && el("p", null, el("strong", null, `Unfinished: ${recorded} of ${planned} trials.`)), live?.caveats.map((each) => lead(each))];
}

Arena.views.guarantees = () => {
  const { guarantees, leading, circumstances, shipped } = Arena.run;
  const others = guarantees.filter((need) => need.measured && !leading.includes(need.id));
  const unmeasured = guarantees.filter((need) => !need.measured);
  return [
    el("h1", null, "What each framework guarantees"),
    lead(`Arena gave each one the same tasks, killed its process or refused its calls midway, and watched what it then did. Measured ${circumstances}. `,
      shipped && "These results come with Arena. ", "Open an answer to see a trial that shows it."),
    runCaveats(),
    leading.length > 0 ? guaranteeTable(leading.map(guaranteeOf)) : el("p", null, "This run measured none of them."),
    terms([
      [badge("pass", "yes"), "It holds with the framework as it comes, which is called stock."],
      [badge("setting", "yes, with"), "It holds with the setting named, one of those that make up the tuned profile."],
      [badge("no", "no"), "A trial broke it, under every profile that was run."],
      Arena.run.entries.some((entry) => Object.values(entry.answers).some((answer) => answer.stock_only))
        && [badge("no", "no (as it comes)"), "A trial broke it under stock. Its settings were not measured in full, and one may mend it."],
      [badge("unsupported", "no (lacks it)"), "The framework has no such feature."],
      ["†", "It rests on lines of Arena's adapter, which you would have to write too."],
      ["control", "A loop written by hand, to compare with."],
      ["legacy", "Its makers no longer develop it."],
    ].filter(Boolean)),
    grouped(others, (need) => need.topic).map(([topic, needs]) => section(topic, guaranteeTable(needs))),
    unmeasured.length > 0 && el("details", null, el("summary", null, `Not measured in this run (${unmeasured.length})`),
      el("ul", null, unmeasured.map((need) => el("li", null, need.label, " ", el("code", null, need.id))))),
  ];
};
