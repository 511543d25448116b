// Must-haves in, a shortlist out. There is no score: a framework qualifies or it does not.
"use strict";

const STATUS_KINDS = { met: "pass", failed: "fail", unsupported: "unsupported", "not measured": "error" };

// The profile that meets the most, and stock where tuning gains nothing.
function bestProfile(entry, needs) {
  const met = (profile) => needs.filter((need) => entry.findings[profile][need.id].status === "met").length;
  const [profile] = [...Arena.run.profiles].sort().sort((a, b) => met(b) - met(a));
  return { entry, profile, qualifies: met(profile) === needs.length };
}

function findingLine({ entry, profile }, need) {
  const { status, why, evidence } = entry.findings[profile][need.id];
  return el("li", null, badge(STATUS_KINDS[status], status), " ", el("b", null, need.label), `: ${why} `,
    evidence && trialLink({ entry: entry.key, arena: evidence.arena, profile }, evidence, "evidence"));
}

function candidate(choice, needs) {
  const { entry, profile, qualifies } = choice;
  const features = needs.flatMap((need) => entry.findings[profile][need.id].features);
  const settings = entry.manifest.settings.filter((setting) =>
    setting.profile === "tuned" && (!setting.features.length || setting.features.some((each) => features.includes(each))));
  const shown = needs.filter((need) => qualifies || entry.findings[profile][need.id].status !== "met");
  return el("article", null,
    el("h3", null, entryLink(entry), el("small", null, `with ${profile} settings`, entry.manifest.control && " · a hand-written control")),
    el("ul", { class: "plain" }, shown.map((need) => findingLine(choice, need))),
    qualifies && profile === "tuned" && settings.length > 0 && el("details", { open: settings.length < 5 }, el("summary", null, `The ${settings.length} tuned settings`), settingsList(settings)));
}

function shortlist(needs) {
  if (!needs.length) return [el("p", { class: "lead" }, "Tick what you cannot do without.")];
  const choices = Arena.run.entries.map((entry) => bestProfile(entry, needs))
    .sort((a, b) => a.entry.manifest.control - b.entry.manifest.control);
  const group = (id, title, members) => el("section", { id }, el("h2", null, `${title} (${members.length})`), members.map((choice) => candidate(choice, needs)));
  return [
    group("qualifying", "Qualify", choices.filter((choice) => choice.qualifies)),
    group("others", "Do not qualify", choices.filter((choice) => !choice.qualifies)),
  ];
}

Arena.views.choose = (state) => {
  const ticked = new Set((state.needs ?? "").split(","));
  const needs = () => Arena.run.mustHaves.filter((need) => ticked.has(need.id));
  const results = el("div", { "aria-live": "polite" }, shortlist(needs()));
  const onchange = ({ target }) => {
    ticked[target.checked ? "add" : "delete"](target.value);
    // Not a navigation, so that the focus stays on the box.
    history.replaceState(null, "", address({ view: "choose", needs: needs().map((need) => need.id).join(",") }));
    results.replaceChildren(...shortlist(needs()));
    document.body.dataset.shown = location.hash;
  };
  const boxes = Arena.run.mustHaves.map((need) =>
    el("label", null, el("input", { type: "checkbox", value: need.id, checked: ticked.has(need.id), onchange }), need.label));
  return [
    el("h1", null, "Say what you need"),
    el("div", { class: "chooser" }, el("fieldset", null, el("legend", null, "Must-haves"), boxes), results),
  ];
};
