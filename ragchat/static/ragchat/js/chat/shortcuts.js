// The chat page's keyboard shortcuts. conversations/shortcuts.html lists them.

import { byId } from "../lib/dom.js";

const isApple = /Mac|iPhone|iPad/.test(navigator.platform);
const box = byId("question");

function searchChats() {
  if (byId("open-drawer").checkVisibility()) byId("open-drawer").click();
  byId("chat-search").select();
  byId("chat-search").focus();
}

function actionFor({ key = "", shiftKey, altKey, ctrlKey, metaKey, target }) {
  if (altKey) return null;
  if (isApple ? metaKey : ctrlKey) {
    // Some layouts need Shift for a slash.
    if (key === "/") return () => byId("shortcuts").showPopover();
    if (key.toLowerCase() === "k" && !shiftKey) return searchChats;
    if (key.toLowerCase() === "o" && shiftKey) return () => byId("sidebar").querySelector("[data-chat-link]").click();
    return null;
  }
  if (key === "Escape" && shiftKey) return () => box.focus();
  if (key !== "ArrowUp" || shiftKey || target !== box || box.value) return null;
  return () => [...byId("transcript").querySelectorAll("[data-edit]")].at(-1)?.click();
}

document.addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action || event.isComposing || event.defaultPrevented) return;
  if (document.querySelector(":modal, :popover-open")) return;
  event.preventDefault();
  action();
});

for (const key of byId("shortcuts").querySelectorAll("[data-command]")) {
  if (isApple) key.textContent = "⌘";
}
