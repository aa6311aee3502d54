// Deleting one's own account, after seeing what would go.

import { request } from "./lib/api.js";
import { confirmAction } from "./lib/dialogs.js";
import { byId, counted, showText } from "./lib/dom.js";

const NOUNS = {
  conversations: "conversation",
  turns: "message",
  facts: "remembered fact",
  projects: "project",
  tokens: "API token",
  invitations: "open invitation",
};

const button = byId("delete-account");
const { api, after } = button.dataset;

function describe(erased) {
  const parts = Object.entries(NOUNS)
    .filter(([kind]) => erased[kind])
    .map(([kind, noun]) => counted(erased[kind], noun));
  return new Intl.ListFormat("en-GB").format(["your account", ...parts]);
}

button.addEventListener("click", async () => {
  showText(byId("delete-refusal"), "");
  try {
    const { erased } = await request("DELETE", `${api}?preview=true`);
    const isDeleted = await confirmAction({
      title: "Delete your account?",
      text: `This erases ${describe(erased)}. It cannot be undone.`,
      label: "Delete for good",
      action: () => request("DELETE", api),
    });
    if (isDeleted) location.replace(after);
  } catch (error) {
    showText(byId("delete-refusal"), error.message);
    button.scrollIntoView({ block: "nearest" });
  }
});
