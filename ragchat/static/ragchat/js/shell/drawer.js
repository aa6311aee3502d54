// On a phone the sidebar slides over the page, which is out of reach meanwhile.

import { isOverlayOpen } from "../lib/dialogs.js";
import { byId } from "../lib/dom.js";

const opener = byId("open-drawer");
const isOpen = () => byId("stage").inert;

function setOpen(open) {
  if (open === isOpen()) return;
  byId("shell").classList.toggle("drawer-open", open);
  byId("stage").inert = open;
  opener.setAttribute("aria-expanded", open);
  (open ? byId("close-drawer") : opener).focus();
}

export const closeDrawer = () => setOpen(false);

opener.addEventListener("click", () => setOpen(true));
byId("close-drawer").addEventListener("click", closeDrawer);
byId("scrim").addEventListener("click", closeDrawer);
matchMedia("(max-width: 48rem)").addEventListener("change", closeDrawer);
document.addEventListener("signed-out", closeDrawer);

document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || !isOpen() || isOverlayOpen()) return;
  event.preventDefault();
  closeDrawer();
});
