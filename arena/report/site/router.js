// Draws the view that the address names, and puts the reader back where she had left it.
"use strict";

const TABS = { guarantees: "Guarantees", choose: "Choose", causes: "Failures", matrix: "Counts", compare: "Compare", charts: "Charts", frameworks: "Frameworks" };
const OF_A_RUN = ["causes", "matrix", "cell", "charts"];
const BY_PROFILE = ["matrix", "cell", "charts", "compare", "trial"];
const leftAt = new Map();

function hasView(name) {
  return Object.hasOwn(Arena.views, name) && !(Arena.run.shipped && OF_A_RUN.includes(name));
}

function place() {
  const { causes, leading, live, profiles } = Arena.run;
  let view = leading.length && !live ? "guarantees" : "matrix";
  if (causes?.leads) view = "causes";
  return { view, profile: profiles[0], ...given() };
}

function drawTabs() {
  const state = place();
  const tab = (to, label, current) => el("a", { href: address(to), id: `tab-${label}`, "aria-current": current && "page" }, label);
  const views = Object.keys(TABS).filter((name) => hasView(name) && (Arena.run.leading.length || !["guarantees", "choose"].includes(name)));
  const switchable = BY_PROFILE.includes(state.view) && !Arena.run.shipped && Arena.run.profiles.length > 1;
  const profiles = switchable ? Arena.run.profiles.map((profile) => tab({ ...state, profile }, profile, profile === state.profile)) : [];
  document.getElementById("views").replaceChildren(...views.map((view) => tab({ view }, TABS[view], view === state.view)));
  document.getElementById("profiles").replaceChildren(...profiles);
}

function content(state) {
  if (!hasView(state.view)) return missing(`the view ${state.view}`);
  if (!Arena.run.profiles.includes(state.profile)) return missing(`the profile ${state.profile}`, Arena.run.profiles);
  return Arena.views[state.view](state);
}

// A profile that only came along makes no other place of a view.
function spot(hash) {
  const { profile, ...state } = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  return JSON.stringify([Object.entries(state).sort(), BY_PROFILE.includes(state.view) && profile]);
}

async function render(event) {
  const { hash } = location;
  const [main, { activeElement }] = [document.getElementById("view"), document];
  if (event) leftAt.set(spot(new URL(event.oldURL).hash), { top: scrollY, link: main.contains(activeElement) && activeElement.getAttribute("href") });
  const drawn = await Promise.resolve().then(() => content(place())).catch((error) => el("p", { class: "why error" }, error.message));
  if (hash !== location.hash) return;
  drawTabs();
  main.replaceChildren(el("div", null, drawn));
  document.title = `${main.querySelector("h1")?.textContent ?? "Report"} · Arena`;
  if (event) {
    const { top, link: followed } = leftAt.get(spot(hash)) ?? { top: 0 };
    const again = followed && [...main.querySelectorAll("a")].find((each) => each.getAttribute("href") === followed);
    (again || document.getElementById(activeElement.id) || main).focus({ preventScroll: true });
    scrollTo(0, top);
  }
  showRequest(place().request);
  document.body.dataset.shown = hash;
}

if (Arena.run) {
  history.scrollRestoration = "manual";
  addEventListener("hashchange", render);
  render();
}
