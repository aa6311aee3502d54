// The Privacy page: retention, importing, erasing memory and deleting the account.

import { byId } from "../lib/dom.js";
import { confirmErasure } from "../lib/erasure.js";
import { confirmErasingMemory } from "../memory/erasing.js";
import "./importing.js";
import "./retention.js";

const ACCOUNT_NOUNS = {
  conversations: "conversation",
  turns: "message",
  facts: "remembered fact",
  projects: "project",
  tokens: "API token",
  invitations: "open invitation",
};

byId("erase-memory").addEventListener("click", () => {
  confirmErasingMemory(byId("erase-memory").dataset.api);
});

byId("delete-account").addEventListener("click", async () => {
  const { api, after } = byId("delete-account").dataset;
  const receipt = await confirmErasure({
    url: api,
    nouns: ACCOUNT_NOUNS,
    title: "Delete your account?",
    text: (counts) => `This erases your account${counts && `, with its ${counts}`}. It cannot be undone.`,
    label: "Delete for good",
  });
  if (!receipt) return;
  // The account is gone, so only this tab can carry the receipt to its page.
  sessionStorage.clear();
  sessionStorage.setItem("receipt", JSON.stringify({ ...receipt, received_at: new Date() }));
  location.replace(after);
});
