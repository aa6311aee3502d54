// Confirming an erasure with the real counts of what would go.

import { request } from "./api.js";
import { confirmAction } from "./dialogs.js";
import { counted } from "./dom.js";
import { toast } from "./notify.js";

/** `nouns` names the kinds worth counting, and `text` is given them as a phrase, perhaps empty. */
export async function confirmErasure({ url, nouns, title, text, label, action }) {
  const { erased, message } = await request("DELETE", `${url}?preview=true`).catch((error) => error);
  if (!erased) {
    toast(message);
    return false;
  }
  const parts = Object.entries(nouns)
    .filter(([kind]) => erased[kind])
    .map(([kind, noun]) => counted(erased[kind], noun));
  return confirmAction({
    title,
    text: text(new Intl.ListFormat("en-GB").format(parts)),
    label,
    action: action ?? (() => request("DELETE", url)),
  });
}
