// The Memory page's facts: those waiting for approval, those that hold, and those that once did.

import { getAll, request } from "../lib/api.js";
import { byId, fromTemplate, setChildren, showText } from "../lib/dom.js";
import { toast } from "../lib/notify.js";
import { showDetails, showFact } from "./fact.js";
import { narrowByName, startNames } from "./names.js";

const { api } = byId("facts").dataset;
let facts = [];
let rows = new Map();
let latest = 0;

export const factApi = (id) => `${api}${id}/`;
export const factById = (id) => facts.find((fact) => fact.id === id);
export const rowOf = (id) => rows.get(id);

/** Resolves to true if what it found is now shown. */
export async function refreshFacts() {
  const [refresh, q] = [++latest, byId("fact-search").value.trim()];
  const lists = [{ q }, { q, status: "withdrawn" }].map((query) => getAll(`${api}?${new URLSearchParams(query)}`));
  const found = await Promise.all(lists).then((each) => each.flat(), (error) => error);
  if (refresh !== latest) return;
  showText(byId("facts-problem"), found.message ?? "");
  if (found instanceof Error) return;
  facts = found.toSorted((a, b) => b.pinned - a.pinned || new Date(b.held_from) - new Date(a.held_from));
  showFacts();
  byId("no-facts").hidden = facts.length > 0 || Boolean(q);
  byId("no-match").hidden = facts.length > 0 || !q;
  byId("fact-search").hidden = !facts.length && !q;
  for (const [id, row] of rows) {
    if (!row.querySelector(".fact-details").hidden) loadDetails(id);
  }
  return true;
}

export async function setDetails(row, isOpen) {
  row.querySelector(".fact-details").hidden = !isOpen;
  row.querySelector("[value=details]").ariaExpanded = isOpen;
  if (isOpen) await loadDetails(row.dataset.id);
}

export async function revealFact(id) {
  const row = rows.get(id);
  if (!row) return toast("That memory has been deleted.");
  row.closest("details")?.setAttribute("open", "");
  row.classList.add("is-revealed");
  await setDetails(row, true);
  row.scrollIntoView({ block: "center" });
  row.focus({ preventScroll: true });
}

async function loadDetails(id) {
  const row = rows.get(id);
  try {
    showDetails(row, await request("GET", factApi(id)));
  } catch (error) {
    row.querySelector(".fact-details").textContent = error.message;
  }
}

function showFacts() {
  rows = new Map(facts.map(({ id }) => [id, rows.get(id) ?? fromTemplate("fact-template")]));
  for (const fact of facts) showFact(rows.get(fact.id), fact);
  const shown = narrowByName(facts);
  for (const group of byId("facts").querySelectorAll("[data-holds]")) {
    const members = shown.filter(({ status }) => status === group.dataset.holds);
    setChildren(group.querySelector("ul"), members.map(({ id }) => rows.get(id)));
    group.hidden = !members.length;
  }
}

startNames((isPicked) => {
  showFacts();
  // Otherwise a name that only old facts hold would seem to find nothing.
  const first = byId("facts").querySelector("[data-holds]:not([hidden])");
  if (isPicked && first.matches("details")) first.open = true;
});

// The names of projects arrive with the sidebar.
document.addEventListener("conversations-shown", showFacts);

document.addEventListener("signed-out", () => {
  facts = [];
  showFacts();
});
