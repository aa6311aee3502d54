// The offer to learn from conversations that memory has not been allowed to read.

import { request } from "../lib/api.js";
import { byId, counted } from "../lib/dom.js";
import { toast } from "../lib/notify.js";

export const isActive = ({ memory }) => memory === "on" || memory === "review";

/** `onAnswered` is told whether learning has begun. */
export function offerLearning(consent, onAnswered) {
  const offer = byId("learning-offer");
  offer.hidden = !isActive(consent) || !consent.earlier_conversations;
  if (offer.hidden) return;
  const earlier = counted(consent.earlier_conversations, "earlier conversation");
  offer.querySelector("[data-count]").textContent = earlier;
  offer.onclick = async ({ target }) => {
    const choice = target.closest("button")?.value;
    if (!choice) return;
    try {
      if (choice === "learn") await request("POST", offer.dataset.api);
    } catch (error) {
      return toast(error.message);
    }
    if (choice === "learn") toast("Learning. What is found will appear on the Memory page.");
    offer.hidden = true;
    onAnswered(choice === "learn");
  };
}
