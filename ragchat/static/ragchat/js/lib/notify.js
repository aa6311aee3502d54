import { byId } from "./dom.js";

const TOAST_MS = 4000;
const ANNOUNCEMENT_MS = 10_000;

let toastTimer;

/** A short message that everyone sees or hears. */
export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MS);
}

/** For screen readers only. A new node each time, so that the same words are read again. */
export function announce(text) {
  const line = document.createElement("p");
  line.textContent = text;
  byId("announcer").replaceChildren(line);
  setTimeout(() => line.remove(), ANNOUNCEMENT_MS);
}
