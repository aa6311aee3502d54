// What of a person's memory would go with a question.

import { request } from "../lib/api.js";
import { dayOf } from "../lib/dates.js";
import { byId, counted, fromTemplate, showText } from "../lib/dom.js";
import { announce } from "../lib/notify.js";

const section = byId("preview");
const form = section.querySelector("form");
const part = (name) => section.querySelector(`[data-part=${name}]`);
let question = null;
let latest = 0;

/** Asks again, so that what has been deleted since does not linger. */
export async function refreshPreview() {
  const refresh = ++latest;
  if (section.hidden) question = null;
  const found = question ? await request("POST", form.dataset.api, question).catch((error) => error) : {};
  if (refresh !== latest) return;
  showText(part("problem"), found.message ?? "");
  showText(part("notice"), found.notice ?? "");
  part("no-model").hidden = found.has_model !== false;
  for (const name of ["standing", "relevant"]) {
    part(name).hidden = !found[name];
    part(name).querySelector("ul").replaceChildren(...(found[name] ?? []).map(memoryRow));
  }
  part("standing").hidden = !found.has_model;
  return found.relevant && [...found.standing, ...found.relevant];
}

function memoryRow({ kind, text, said_at }) {
  const row = fromTemplate("preview-template");
  row.querySelector("p").textContent = text;
  row.querySelector(".hint").textContent = `${kind === "fact" ? "Fact" : "Said in a chat"} · ${dayOf(said_at)}`;
  return row;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  question = Object.fromEntries(new FormData(form));
  const memories = await refreshPreview();
  if (memories) announce(`${counted(memories.length, "item")} found.`);
});

document.addEventListener("signed-out", () => {
  question = null;
  refreshPreview();
});
