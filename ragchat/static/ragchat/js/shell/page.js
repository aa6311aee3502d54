// What every signed-in page does.

import { copy } from "../lib/copy.js";
import { byId } from "../lib/dom.js";
import "./conversation-menu.js";
import { refreshConversations } from "./conversation-list.js";
import "./conversation-search.js";
import "./drafts.js";
import "./drawer.js";
import "./forms.js";
import "./print.js";
import "./project-menu.js";
import "./theme-switch.js";

refreshConversations();

document.addEventListener("visibilitychange", () => {
  if (!document.hidden) refreshConversations();
});

document.addEventListener("signed-out", () => {
  const banner = byId("signed-out");
  banner.querySelector("a").search = new URLSearchParams({ next: location.pathname });
  banner.hidden = false;
});

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", () => copy(byId(button.dataset.copy).textContent, button));
}
