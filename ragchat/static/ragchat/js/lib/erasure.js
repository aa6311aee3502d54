// Confirming an erasure with what would really go: the counts, and the sentences in other answers.

import { request } from "./api.js";
import { confirmAction } from "./dialogs.js";
import { counted, countedKinds, fromTemplate } from "./dom.js";
import { toast } from "./notify.js";

const SENTENCES_SHOWN = 20;
const FILES_LEFT = "It is erased here, but the file storage still holds its file. Tell an admin.";
export const HELD = "It is no longer used, but is kept until the legal hold on your data ends.";

/**
 * `nouns` names the kinds worth counting, and `text` is given them as a phrase, perhaps empty.
 * `done` is said afterwards. Resolves to what the action returned, or false if nothing was erased.
 */
export async function confirmErasure({ url, nouns = {}, title, text, label, action, done }) {
  const preview = await request("DELETE", `${url}?preview=true`).catch((error) => error);
  if (!preview.erased) {
    toast(preview.message);
    return false;
  }
  let receipt;
  const isErased = await confirmAction({
    title,
    text: text(countedKinds(preview.erased, nouns)),
    more: [preview.held && fromTemplate("held-template"), redactions(preview.redactions ?? [])],
    label,
    action: async () => (receipt = await (action?.() ?? request("DELETE", url))),
  });
  if (!isErased) return false;
  if (receipt.held ?? preview.held) toast(HELD, receipt);
  else if (receipt.leftovers?.files) toast(FILES_LEFT, receipt);
  else if (done || receipt.audit_entry) toast(done ?? "It was erased.", receipt);
  return receipt;
}

function redactions(answers) {
  if (!answers.length) return null;
  const element = fromTemplate("redactions-template");
  const sentences = [...new Set(answers.flatMap((answer) => answer.sentences))];
  const left = sentences.length - SENTENCES_SHOWN;
  const lines = sentences.slice(0, SENTENCES_SHOWN).map((sentence) => `“${sentence}”`);
  if (left > 0) lines.push(`and ${counted(left, "more sentence")}`);
  if (answers.some((answer) => !answer.sentences.length)) lines.push("Those of a withheld answer are not shown.");
  element.querySelector("[data-count]").textContent = counted(answers.length, "other answer");
  for (const textContent of lines) {
    const item = Object.assign(document.createElement("li"), { textContent, dir: "auto" });
    element.querySelector("ul").append(item);
  }
  return element;
}
