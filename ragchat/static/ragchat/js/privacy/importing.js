// Importing another ragchat's export, and saying what came of it.

import { request } from "../lib/api.js";
import { byId, counted, showText } from "../lib/dom.js";
import { refreshConversations } from "../shell/conversation-list.js";

const NOUNS = { conversations: "conversation", turns: "message", projects: "project", facts: "fact" };
const [button, input, result] = ["import", "import-file", "import-result"].map(byId);

function phrase(counts) {
  const parts = Object.entries(NOUNS)
    .filter(([kind]) => counts[kind])
    .map(([kind, noun]) => counted(counts[kind], noun));
  return new Intl.ListFormat("en-GB").format(parts);
}

function describe({ added, already_here, skipped, memory }) {
  const isUnused = memory === "off" || memory === "paused";
  return [
    phrase(added) ? `Added ${phrase(added)}.` : "Nothing was added.",
    phrase(already_here) && `Already here: ${phrase(already_here)}.`,
    phrase(skipped) && `Left out: ${phrase(skipped)}.`,
    skipped.facts && isUnused && `Your memory is ${memory}. Turn it on and import again to bring facts in.`,
    added.facts && memory === "review" && "The facts wait for your approval on the Memory page.",
  ]
    .filter(Boolean)
    .join(" ");
}

function report(text, isError = false) {
  showText(result, text);
  result.classList.toggle("error", isError);
}

button.addEventListener("click", () => input.click());

input.addEventListener("change", async () => {
  const [file] = input.files;
  const { api, megabytes } = button.dataset;
  input.value = "";
  if (!file) return;
  if (file.size > megabytes * 2 ** 20) return report(`The zip is over ${megabytes} MB.`, true);
  const body = new FormData();
  body.append("file", file);
  button.disabled = true;
  report("Importing. A large export can take a few minutes.");
  try {
    report(describe(await request("POST", api, body)));
  } catch (error) {
    report(error.message, true);
  }
  button.disabled = false;
  refreshConversations();
});
