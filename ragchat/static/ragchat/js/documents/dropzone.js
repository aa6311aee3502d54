// Takes files from the chooser, or dropped anywhere on the page while the zone is showing.

import { toast } from "../lib/notify.js";

export function watchDropzone(zone, onFiles) {
  const input = zone.querySelector("input");
  const isShowing = () => zone.offsetParent !== null;
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");

  zone.querySelector("button").addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    onFiles([...input.files]);
    input.value = ""; // so that the same file can be chosen again
  });

  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    zone.classList.add("is-target");
  });

  addEventListener("dragleave", ({ relatedTarget }) => {
    if (!relatedTarget) zone.classList.remove("is-target");
  });

  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    zone.classList.remove("is-target");
    // Mid-conversation a drop may be meant as a private attachment, and must not be shared.
    if (isShowing()) onFiles([...event.dataTransfer.files]);
    else toast("Files are shared with everyone, so they are added on the Documents page.");
  });
}
