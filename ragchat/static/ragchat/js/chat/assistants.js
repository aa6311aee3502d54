// Choosing the assistant, and its questions to start with.

import { request } from "../lib/api.js";
import { byId, fromTemplate } from "../lib/dom.js";
import { toast } from "../lib/notify.js";
import { currentId } from "../shell/addresses.js";
import { conversationById, refreshConversations } from "../shell/conversation-list.js";

const assistants = JSON.parse(byId("assistants").textContent);
const choice = byId("assistant");
let handedOver;

const byItsId = (id) => assistants.find((each) => each.id === id);

export const chosenAssistant = () => choice.value;

/** Empty where there is only one, as there is then nothing to tell apart. */
export const assistantName = (id) => (assistants.length > 1 ? (byItsId(id)?.name ?? "") : "");

/** Resolves once the server has the last choice, so that a question does not overtake it. */
export let switched = Promise.resolve();

export function startAssistants(ask) {
  byId("starters").addEventListener("click", ({ target }) => {
    if (target.matches("button")) ask(target.textContent);
  });
  choice.addEventListener("change", () => {
    showStarters();
    if (!currentId()) return;
    const url = `${byId("main").dataset.api}${currentId()}/`;
    switched = request("PATCH", url, { assistant: choice.value })
      .catch((error) => toast(error.message))
      .then(refreshConversations);
  });
  document.addEventListener("conversations-shown", () => {
    const its = conversationById(currentId())?.assistant;
    choice.value = (byItsId(its) ?? byItsId(choice.value)).id;
    showStarters();
    // Its assistant is no longer offered, so the one that is shown takes over.
    if (its && !byItsId(its) && handedOver !== currentId()) {
      handedOver = currentId();
      choice.dispatchEvent(new Event("change"));
    }
  });
  showStarters();
}

function showStarters() {
  const { starters, description } = byItsId(choice.value);
  const buttons = starters.map((textContent) =>
    Object.assign(fromTemplate("starter-template"), { textContent }),
  );
  if (byId("starters").textContent !== starters.join("")) byId("starters").replaceChildren(...buttons);
  byId("assistant-description").textContent = description;
}
