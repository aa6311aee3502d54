// The three ways to attach a file: the paperclip, a drop and a paste.

import { byId } from "../lib/dom.js";

/** `target` is marked while files are dragged over the page. */
export function watchForFiles(target, onFiles) {
  const input = byId("attach-files");
  const mark = (isTarget) => target.classList.toggle("is-target", isTarget);

  // Only a drop on the zone for shared documents is shared. Any other stays private.
  function take(event) {
    const isShared = event.target.closest?.("#uploader");
    const isOurs = event.dataTransfer.types.includes("Files") && !isShared;
    mark(isOurs && event.type === "dragover");
    if (!isOurs) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    byId("uploader")?.classList.remove("is-target");
    if (event.type === "drop") onFiles([...event.dataTransfer.files]);
  }

  addEventListener("dragover", take, true);
  addEventListener("drop", take, true);
  addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || mark(false));

  byId("attach").addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    onFiles([...input.files]);
    input.value = ""; // so that the same file can be chosen again
  });

  addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // Text from a word processor comes with a picture of itself.
    const isText = types.includes("text/html") && types.includes("text/plain");
    if (!files.length || isText || document.querySelector("dialog:modal")) return;
    event.preventDefault();
    onFiles([...files]);
  });
}
