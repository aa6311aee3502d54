// The card that asks, until the person has answered, whether they want memory.

import { request } from "../lib/api.js";
import { byId, showText } from "../lib/dom.js";
import { toast } from "../lib/notify.js";
import { choose } from "../memory/choosing.js";
import { offerLearning } from "../memory/learning.js";
import { focusComposer } from "./composer.js";

const CHOSEN = {
  off: "Memory is off.",
  paused: "Memory is paused.",
  review: "Memory will ask you first.",
  on: "Memory is on.",
};

const card = byId("memory-choice");

card?.addEventListener("click", async ({ target }) => {
  const memory = target.closest("button")?.value;
  if (!memory) return;
  try {
    // "Off" erases, and a card left open in this tab may be older than a choice made in another.
    const isTooLate = memory === "off" && (await request("GET", card.dataset.api)).memory !== "off";
    const consent = isTooLate ? null : await choose(memory, card.dataset);
    card.hidden = true;
    focusComposer();
    if (isTooLate) return toast("You have already chosen. Change it on the Memory page.");
    toast(`${CHOSEN[memory]} You can change that on the Memory page.`);
    offerLearning(consent, focusComposer);
  } catch (error) {
    showText(card.querySelector("[role=alert]"), error.message);
  }
});
