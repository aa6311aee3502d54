// One fact's row on the Memory page, and the sources and history that it opens to.

import { dayOf } from "../lib/dates.js";
import { fromTemplate } from "../lib/dom.js";
import { turnPath } from "../shell/addresses.js";
import { projectById } from "../shell/project-list.js";

export function showFact(row, fact) {
  const part = (selector) => row.querySelector(selector);
  Object.assign(row.dataset, { id: fact.id, status: fact.status });
  part(".fact-text").textContent = fact.text;
  part("[data-when]").textContent = whenHeld(fact);
  part("[data-sensitive]").hidden = !fact.sensitive;
  part("[data-pinned]").hidden = !fact.pinned;
  const project = projectById(fact.project);
  part("[data-project]").hidden = !project;
  part("[data-project]").textContent = project?.name ?? "";
  part("[value=approve]").hidden = fact.status !== "proposed";
  part("[value=pin]").hidden = fact.status !== "current" || fact.sensitive;
  part("[value=pin]").ariaPressed = fact.pinned;
  part("[value=correct]").hidden = ["superseded", "withdrawn"].includes(fact.status);
  for (const button of row.querySelectorAll("[data-label]")) {
    button.ariaLabel = `${button.dataset.label}: ${fact.text}`;
  }
}

export function showDetails(row, fact) {
  const details = fromTemplate("fact-details-template");
  const [sources, history] = details.querySelectorAll("dd");
  sources.append(...fact.origins.map(originRow));
  sources.querySelector("[data-by-hand]").hidden = !fact.by_hand;
  // Among the others, so that what came before it and after it is plain.
  const all = [...fact.history, fact].toSorted((a, b) => new Date(a.held_from) - new Date(b.held_from));
  if (fact.history.length) history.replaceChildren(...all.map(historyRow));
  row.querySelector(".fact-details").replaceChildren(details);
}

function originRow(origin) {
  const row = fromTemplate("origin-template");
  row.querySelector("q").textContent = origin.quote;
  row.querySelector("a").href = turnPath(origin);
  row.querySelector("a").textContent = `You said this on ${dayOf(origin.said_at)}`;
  return row;
}

function historyRow(fact) {
  const row = fromTemplate("history-template");
  row.dataset.status = fact.status;
  row.querySelector("bdi").textContent = fact.text;
  row.querySelector(".hint").textContent = whenHeld(fact);
  return row;
}

function whenHeld({ status, held_from, held_until, expires_at }) {
  const from = dayOf(held_from);
  if (status === "proposed") return `Proposed on ${from}`;
  if (status === "withdrawn") return `Said on ${from}`;
  if (held_until) {
    return dayOf(held_until) === from ? `Held on ${from}` : `Held from ${from} to ${dayOf(held_until)}`;
  }
  return expires_at ? `Since ${from}, until ${dayOf(expires_at)}` : `Since ${from}`;
}
