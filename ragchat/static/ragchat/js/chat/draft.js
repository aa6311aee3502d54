// Keeps the message box and the open chat's draft in step.

import { byId } from "../lib/dom.js";
import { currentId } from "../shell/addresses.js";
import { draftOf, keepDraft } from "../shell/drafts.js";
import { setText } from "./composer.js";
import { mayBeTemporary } from "./setting.js";

const box = byId("question");
const chatHere = () => currentId() ?? location.pathname + location.search;
let chat = null;
let lasting = false;

export function showDraft() {
  chat = chatHere();
  setText(draftOf(chat));
}

/** For when the open chat gets another address: it is created, or made temporary. */
export function moveDraft() {
  keepDraft(chat, "");
  chat = chatHere();
  keep();
}

function keep() {
  // A question may be handed back to the chat that is being left, after the address has changed.
  if (chat === chatHere()) lasting = !mayBeTemporary();
  keepDraft(chat, box.value, lasting);
}

box.addEventListener("input", keep);
byId("temporary-toggle").addEventListener("click", moveDraft);
document.addEventListener("conversations-shown", () => chat && keep());
document.addEventListener("conversation-cleared", ({ detail: id }) => id === chat && setText(""));
