// "Memory updated", under the exchange that something was learned from.

import { request } from "../lib/api.js";
import { byId, fromTemplate, setChildren } from "../lib/dom.js";
import { HELD } from "../lib/erasure.js";
import { announce, toast } from "../lib/notify.js";

const TITLES = {
  current: "Memory updated",
  proposed: "Remember this?",
  gone: "Not remembered",
};

const notes = new Map(); // by the id of the question: {element, rows by the id of their fact}

export const noteOn = (turnId) => notes.get(turnId)?.element;
export const forgetNotes = () => notes.clear();

export function noteLearned(facts, conversationId) {
  const spoken = [];
  for (const fact of facts) {
    const here = fact.origins.filter(({ conversation }) => conversation === conversationId);
    const origin = here.toSorted((a, b) => new Date(a.said_at) - new Date(b.said_at)).at(-1);
    if (!origin || !(fact.status in TITLES)) continue;
    if (!notes.has(origin.turn)) {
      notes.set(origin.turn, { element: fromTemplate("memory-note-template"), rows: new Map() });
    }
    const { element, rows } = notes.get(origin.turn);
    rows.set(fact.id, rowFor(fact));
    setChildren(element, [...rows.values()]);
    spoken.push(`${TITLES[fact.status]} ${fact.text}`);
  }
  if (spoken.length) announce(spoken.join("\n"));
}

function rowFor(fact) {
  const row = fromTemplate("learned-template");
  row.addEventListener("click", async ({ target }) => {
    const choice = target.closest("button")?.value;
    if (!choice) return;
    const url = `${byId("main").dataset.memories}${fact.id}/`;
    const gone = { ...fact, status: "gone" };
    try {
      if (choice === "approve") fact = await request("PATCH", url, { approved: true });
      else {
        if ((await request("DELETE", url)).held) toast(HELD);
        fact = gone;
      }
    } catch (error) {
      if (error.status !== 404) return toast(error.message);
      fact = gone;
    }
    show(row, fact);
    if (fact.status === "gone") document.dispatchEvent(new Event("memory-erased"));
    row.focus({ preventScroll: true });
    announce(row.querySelector("strong").textContent);
  });
  show(row, fact);
  return row;
}

function show(row, { status, text, sensitive, sources, by_hand }) {
  const isProposed = status === "proposed";
  // Of something that was known before, more would go than this exchange added.
  const wasKnown = sources.length > 1 || by_hand;
  const remove = row.querySelector("[value=remove]");
  row.dataset.status = status;
  row.querySelector("strong").textContent = TITLES[status] ?? TITLES.current;
  row.querySelector("bdi").textContent = text;
  row.querySelector(".badge").hidden = !sensitive || status === "gone";
  row.querySelector("[value=approve]").hidden = !isProposed;
  remove.hidden = status === "gone";
  remove.textContent = isProposed ? "Discard" : wasKnown ? "Forget" : "Undo";
  for (const button of row.querySelectorAll("button")) button.ariaDescription = text;
}
