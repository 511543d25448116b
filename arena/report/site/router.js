// The address holds the whole state, so every view has a link.
"use strict";

const TABS = { matrix: "Matrix", choose: "Choose", compare: "Compare", charts: "Charts", frameworks: "Frameworks" };
const WITHOUT_PROFILE = ["choose", "frameworks", "framework"];

function tab(state, label, current) {
  return el("a", { href: address(state), id: `tab-${label}`, "aria-current": current && "page" }, label);
}

async function render(event) {
  const state = place();
  const hash = location.hash;
  const view = Object.hasOwn(Arena.views, state.view) ? Arena.views[state.view] : missing;
  const content = await Promise.resolve().then(() => view(state)).catch((error) => el("p", { class: "why error" }, error.message));
  if (hash !== location.hash) return;
  const focused = document.activeElement.id;
  const profiles = WITHOUT_PROFILE.includes(state.view) ? [] : Arena.run.profiles;
  const main = document.getElementById("view");
  document.getElementById("views").replaceChildren(...Object.entries(TABS).map(([name, label]) => tab({ view: name }, label, name === state.view)));
  document.getElementById("profiles").replaceChildren(...profiles.map((profile) => tab({ ...state, profile }, profile, profile === state.profile)));
  main.replaceChildren(el("div", null, content));
  document.title = `${main.querySelector("h1")?.textContent ?? "Report"} · Arena`;
  if (event) {
    ((focused && document.getElementById(focused)) || main).focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  document.querySelector(`#request-${Number(state.request) || 0} summary`)?.focus();
  document.getElementById(`request-${state.request}`)?.scrollIntoView();
  document.body.dataset.shown = hash;
}

addEventListener("hashchange", render);
render();
