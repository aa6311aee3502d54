// The Privacy page: retention, importing, erasing memory and deleting the account.

import { request } from "../lib/api.js";
import { confirmAction } from "../lib/dialogs.js";
import { byId } from "../lib/dom.js";
import { confirmErasure } from "../lib/erasure.js";
import { toast } from "../lib/notify.js";
import { confirmErasingMemory } from "../memory/erasing.js";
import "./importing.js";

const ACCOUNT_NOUNS = {
  conversations: "conversation",
  turns: "message",
  facts: "remembered fact",
  projects: "project",
  tokens: "API token",
  invitations: "open invitation",
};

byId("retention").addEventListener("submit", async (event) => {
  event.preventDefault();
  const inputs = [...byId("retention").querySelectorAll("input")];
  const days = Object.fromEntries(inputs.map(({ name, value }) => [name, value ? Number(value) : null]));
  const isShorter = inputs.some(
    ({ name, defaultValue }) => (days[name] ?? Infinity) < Number(defaultValue || Infinity),
  );
  async function save() {
    await request("PUT", byId("retention").dataset.api, days);
    for (const input of inputs) input.defaultValue = input.value;
    toast("Saved.");
  }
  if (!isShorter) return save().catch((error) => toast(error.message));
  confirmAction({
    title: "Keep your data for less time?",
    text: "Whatever is already older than this will soon be erased. That cannot be undone.",
    label: "Shorten",
    action: save,
  });
});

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
