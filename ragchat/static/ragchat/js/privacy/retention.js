// A person's own retention. A shorter period says first what it erases, and can be undone for a day.

import { request } from "../lib/api.js";
import { confirmAction } from "../lib/dialogs.js";
import { byId, countedKinds } from "../lib/dom.js";
import { toast } from "../lib/notify.js";

const NOUNS = {
  conversations: "conversation",
  turns: "message",
  attachments: "attached file",
  shared_links: "shared link",
  facts: "remembered fact",
  traces: "answer trace",
};
const form = byId("retention");
const waiting = byId("shortening");
const inputs = [...form.querySelectorAll("input")];
const { api } = form.dataset;

function showWaiting({ earlier, applies_at }) {
  waiting.hidden = !applies_at;
  if (!applies_at) return;
  const when = new Date(applies_at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  waiting.firstChild.textContent = `The shorter time applies from ${when}. It erases nothing until then.`;
  waiting.lastChild.onclick = () => save(earlier, "Undone.").catch((error) => toast(error.message));
}

async function save(days, done, query = "") {
  const saved = await request("PUT", api + query, days);
  for (const input of inputs) input.value = input.defaultValue = saved[input.name] ?? "";
  showWaiting(saved);
  toast(done);
}

async function askThenSave(days) {
  const { would_erase } = await request("PUT", `${api}?preview=true`, days);
  if (!would_erase) return save(days, "Saved.");
  const counts = countedKinds(would_erase, NOUNS);
  confirmAction({
    title: "Keep your data for less time?",
    text: `${counts ? `A day from now, this erases ${counts}` : "It applies a day from now, when nothing will be that old yet"}. Until then you can undo it here.`,
    label: "Shorten",
    action: () => save(days, "Saved.", "?confirm=true"),
  });
}

/** A box that was left alone keeps what is saved now, which another tab may have changed. */
async function typedDays() {
  const saved = await request("GET", api);
  const daysIn = ({ name, value, defaultValue }) => (value === defaultValue ? saved[name] : value ? Number(value) : null);
  return Object.fromEntries(inputs.map((input) => [input.name, daysIn(input)]));
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  typedDays().then(askThenSave).catch((error) => toast(error.message));
});

request("GET", api).then(showWaiting, (error) => toast(error.message));
