// What is typed and not yet sent, for each chat. It is kept in this tab, for this sign-in only.

import { request } from "../lib/api.js";
import { byId } from "../lib/dom.js";
import { forgetUnsent, UNSENT, withStorage } from "../lib/unsent.js";
import { conversationApi } from "./addresses.js";
import { conversationById } from "./conversation-list.js";

const DRAFTS = `${UNSENT}drafts`;
const { signIn } = byId("history").dataset;
// By a conversation's id, or by the address of a chat that does not exist yet.
const drafts = new Map();
let isSignedOut = false;

export const draftOf = (chat) => drafts.get(chat)?.text ?? "";

/** A browser may write its storage to disk, so only a draft that is `lasting` goes there. */
export function keepDraft(chat, text, lasting) {
  if (text && !isSignedOut) drafts.set(chat, { text, lasting });
  else drafts.delete(chat);
  const stored = [...drafts].filter(([, draft]) => draft.lasting);
  withStorage((storage) => {
    storage.removeItem(DRAFTS);
    if (stored.length) storage.setItem(DRAFTS, JSON.stringify({ signIn, drafts: stored }));
  });
}

function restore() {
  const stored = withStorage((storage) => JSON.parse(storage.getItem(DRAFTS)));
  if (stored?.signIn === signIn) for (const [chat, draft] of stored.drafts) drafts.set(chat, draft);
  else if (stored) forgetUnsent();
}

// A chat may also be erased in another tab, with its project, by an admin or by retention.
document.addEventListener("conversations-loaded", () => {
  for (const chat of drafts.keys()) {
    if (chat.startsWith("/") || conversationById(chat)) continue;
    request("GET", conversationApi(chat)).catch(({ status }) => status === 404 && keepDraft(chat, ""));
  }
});

for (const name of ["conversation-cleared", "conversation-deleted"]) {
  document.addEventListener(name, ({ detail: id }) => keepDraft(id, ""));
}

document.addEventListener("signed-out", () => {
  isSignedOut = true;
  drafts.clear();
  forgetUnsent();
});

restore();
