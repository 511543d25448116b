// Needs in, a shortlist out, by the rule of shortlist.py. There is no score.
"use strict";

// The least changed profile that was seen to meet every need.
function commonProfile(entry, needs) {
  const [first, ...others] = needs.map((need) => entry.answers[need.id].kept_under);
  return first.find((profile) => others.every((kept) => kept.includes(profile)));
}

function answerLine(entry, need, explained) {
  const answer = entry.answers[need.id];
  return el("li", null, badge(answerKind(answer), answer.status + (answer.by_the_adapter ? " †" : "")), " ", el("b", null, need.label), ". ",
    (explained || answer.by_the_adapter) && `${sentence(answer.why)} `,
    answer.evidence && el("a", { href: evidenceAddress(entry, need, answer.evidence) }, "See the trial"));
}

function card(entry, remark, ...content) {
  const remarks = [remark, entry.control && "a hand-written control"].filter(Boolean);
  return el("article", null, el("h3", null, entryLink(entry), el("small", null, remarks.join(" · "))), content);
}

function accepted(entry, needs) {
  const changed = needs.map((need) => entry.answers[need.id]).filter((answer) => !answer.kept_under.includes("stock"));
  const named = changed.every((answer) => answer.settings.length > 0);
  const remedies = grouped(changed.flatMap((answer) => answer.settings), (remedy) => remedy.id).map(([, [remedy]]) => remedy);
  const tokens = entry.tokens[commonProfile(entry, needs).split("+")[0]] ?? entry.tokens.stock ?? entry.tokens.tuned;
  let how = "with its tuned settings";
  if (named) how = remedies.length ? `with ${remedies.length} setting${remedies.length > 1 ? "s" : ""}` : "as it comes";
  return card(entry, how + (tokens ? `, at ${tokens.toFixed(2)}× the tokens of a hand-written loop` : ""),
    named ? remedies.length > 0 && remedyList(remedies) : settingsList(entry.manifest.settings.filter((each) => each.profile === "tuned")),
    el("ul", { class: "plain" }, needs.map((need) => answerLine(entry, need, false))));
}

function rejected(entry, needs) {
  const unmet = needs.filter((need) => !entry.answers[need.id].kept_under.length);
  return card(entry, !unmet.length && "no one profile meets them all",
    el("ul", { class: "plain" }, (unmet.length ? unmet : needs).map((need) => answerLine(entry, need, true))));
}

function shortlist(needs) {
  if (!needs.length) return { brief: "Tick what you cannot do without.", sections: [] };
  const entries = [...Arena.run.entries].sort((a, b) => a.control - b.control);
  const qualify = entries.filter((entry) => commonProfile(entry, needs));
  const others = entries.filter((entry) => !qualify.includes(entry));
  const group = (id, title, members, show) =>
    el("section", { id, tabindex: -1 }, el("h2", null, `${title} (${members.length})`), members.map((entry) => show(entry, needs)));
  const onclick = () => document.getElementById("qualifying").focus();
  return {
    brief: [el("span", null, el("b", null, `${qualify.length} of ${entries.length} qualify`), qualify.length > 0 && `: ${qualify.map((entry) => entry.framework).join(", ")}`),
      el("button", { type: "button", onclick }, "See why")],
    sections: [group("qualifying", "Qualify", qualify, accepted), group("others", "Do not qualify", others, rejected)],
  };
}

Arena.views.choose = (state) => {
  const ticked = new Set(state.needs?.split(","));
  const unknown = [...ticked].find((id) => !guaranteeOf(id));
  if (unknown) return missing(`the guarantee ${unknown}`);
  const needs = () => Arena.run.guarantees.filter((need) => ticked.has(need.id));
  const [status, results] = [el("p", { class: "status", role: "status" }), el("div")];
  const update = () => {
    const { brief, sections } = shortlist(needs());
    status.replaceChildren(...[brief].flat());
    results.replaceChildren(...sections);
  };
  const onchange = ({ target }) => {
    ticked[target.checked ? "add" : "delete"](target.value);
    remember({ view: "choose", needs: needs().map((need) => need.id).join(",") });
    update();
    drawTabs();
  };
  const box = (need) => el("label", null, el("input", { type: "checkbox", value: need.id, checked: ticked.has(need.id), onchange }),
    el("span", null, need.label, !need.measured && el("small", null, " not measured in this run")));
  const topics = grouped(Arena.run.guarantees, (need) => need.topic);
  update();
  return [
    el("h1", null, "Say what you need"),
    status,
    el("div", { class: "chooser" }, el("div", null, topics.map(([topic, members]) => el("fieldset", null, el("legend", null, topic), members.map(box)))), results),
  ];
};
