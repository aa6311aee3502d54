import { byId } from "./dom.js";

const TOAST_MS = 4000;
const RECEIPT_MS = 12_000;
const ANNOUNCEMENT_MS = 10_000;

let toastTimer;

/** A short message that everyone sees or hears. With an erasure's receipt, it links to that. */
export function toast(text, { audit_entry: entry } = {}) {
  byId("toast").textContent = text;
  if (entry) {
    const href = `${byId("toast").dataset.receipts}${entry}/`;
    byId("toast").append(" ", Object.assign(document.createElement("a"), { href, textContent: "See the receipt" }));
  }
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), entry ? RECEIPT_MS : TOAST_MS);
}

/** For screen readers only. A new node each time, so that the same words are read again. */
export function announce(text) {
  const line = document.createElement("p");
  line.textContent = text;
  byId("announcer").replaceChildren(line);
  setTimeout(() => line.remove(), ANNOUNCEMENT_MS);
}
