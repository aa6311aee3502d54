// The passage behind a citation: a panel beside the answer, or a sheet over it on a small screen.

import { dayOf } from "../lib/dates.js";
import { byId } from "../lib/dom.js";
import { clearDocument, showDocument } from "./document.js";

const panel = byId("passage");
const hasRoom = matchMedia("(min-width: 70rem)");
let shown = null;
let opener = null;

export function openPassage(source, button, answerId) {
  opener?.classList.remove("is-open");
  [shown, opener] = [source, button];
  opener.classList.add("is-open");
  const page = source.page ? ` · Page ${source.page}` : "";
  const verified = source.verified_at ? ` · Verified on ${dayOf(source.verified_at)}` : "";
  byId("passage-place").textContent = `Source ${source.number}${page}${verified}`;
  byId("passage-file").textContent = source.filename;
  if (panel.open) panel.querySelector("button").focus();
  else if (hasRoom.matches) panel.show();
  else panel.showModal();
  showDocument(source, answerId);
}

/** A passage must not outlast the erasure of its answer or its document. */
export function closePassageIfGone(turns) {
  const isShown = (source) => source.document_id === shown.document_id && source.text === shown.text;
  if (panel.open && !turns.some((turn) => turn.sources?.some(isShown))) closePassage();
}

function closePassage() {
  if (!panel.open) return;
  const hadFocus = panel.contains(document.activeElement);
  panel.close();
  clearDocument();
  opener.classList.remove("is-open");
  if (hadFocus) (opener.isConnected ? opener : byId("scroller")).focus({ preventScroll: true });
}

panel.querySelector("button").addEventListener("click", closePassage);
hasRoom.addEventListener("change", closePassage);

// Only a click on the backdrop has the dialog itself as its target.
panel.addEventListener("click", ({ target }) => {
  if (target === panel && panel.matches(":modal")) closePassage();
});

document.addEventListener("keydown", (event) => {
  const isCovered = document.querySelector(".dialog[open], :popover-open");
  if (event.key !== "Escape" || !panel.open || isCovered) return;
  event.preventDefault();
  closePassage();
});
