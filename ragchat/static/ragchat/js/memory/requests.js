// Requests to forget that were made in a chat, and wait for a yes or a no.

import { getAll, request } from "../lib/api.js";
import { byId, fromTemplate, setChildren } from "../lib/dom.js";
import { HELD } from "../lib/erasure.js";
import { toast } from "../lib/notify.js";

const list = byId("requests");
const { api } = list.dataset;
let cards = new Map();
let latest = 0;

export async function refreshRequests() {
  const refresh = ++latest;
  const found = await getAll(api).catch((error) => toast(error.message));
  if (found && refresh === latest) show(found);
}

/** `settled` is called when one has been answered, here or elsewhere. */
export function startRequests(settled) {
  list.addEventListener("click", async ({ target }) => {
    const choice = target.closest("button")?.value;
    if (!choice) return;
    const url = `${api}${target.closest(".card").dataset.id}/`;
    list.inert = true;
    try {
      const { forgotten, held } = await request("POST", url, { forget: choice === "forget" });
      toast(held ? HELD : forgotten ? "Forgotten." : "Kept.");
    } catch (error) {
      toast(error.message);
    }
    await settled();
    list.inert = false;
    (list.querySelector(".card") ?? byId("facts")).focus({ preventScroll: true });
  });
}

function show(requests) {
  cards = new Map(requests.map(({ id }) => [id, cards.get(id) ?? fromTemplate("request-template")]));
  for (const { id, everything, texts } of requests) {
    const card = cards.get(id);
    const items = texts.map((textContent) => Object.assign(document.createElement("li"), { textContent, dir: "auto" }));
    card.dataset.id = id;
    card.querySelector("h2").textContent = everything ? "Forget everything?" : "Forget this?";
    card.querySelector("[data-everything]").hidden = !everything;
    card.querySelector("[data-gone]").hidden = everything || texts.length > 0;
    card.querySelector("ul").hidden = !texts.length;
    card.querySelector("ul").replaceChildren(...items);
  }
  setChildren(list, [...cards.values()]);
  list.hidden = !cards.size;
}

document.addEventListener("signed-out", () => show([]));
