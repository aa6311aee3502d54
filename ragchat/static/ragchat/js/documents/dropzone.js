// Takes files and folders from the choosers, or dropped anywhere that takes no drop itself.

import { byId } from "../lib/dom.js";

const HIDDEN = "It is hidden, or a program's own file.";

/** Calls `onFiles` with [{name, file?, error?, skipped?}]. The last two say why there is no file. */
export function watchDropzone(zone, onFiles) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const clutter = new RegExp(zone.dataset.clutter);
  const extensions = byId("files").accept.split(",");

  // Named from the folder's own name down, as by `ragchat ingest`, so that either can update the other's.
  function inFolder(path, file) {
    const name = path.join("/");
    const isSupported = extensions.some((extension) => name.toLowerCase().endsWith(extension));
    if (path.slice(1).some((part) => clutter.test(part))) return { name, skipped: HIDDEN };
    return isSupported ? { name, file } : { name, skipped: "This type of file is not supported." };
  }

  async function walk(entry, path) {
    const name = path.join("/");
    if (path.length > 1 && clutter.test(entry.name)) return [{ name, skipped: HIDDEN }];
    try {
      if (entry.isFile) return [inFolder(path, await promised(entry, "file"))];
      const children = await childrenOf(entry);
      return (await Promise.all(children.map((each) => walk(each, [...path, each.name])))).flat();
    } catch {
      return [{ name, error: "The browser could not read this. Check that you can open it." }];
    }
  }

  for (const button of zone.querySelectorAll("[data-choose]")) {
    const input = byId(button.dataset.choose);
    button.addEventListener("click", () => input.click());
    input.addEventListener("change", () => {
      const named = (file) => inFolder(file.webkitRelativePath.split("/"), file);
      onFiles([...input.files].map(input.webkitdirectory ? named : alone));
      input.value = ""; // so that the same file can be chosen again
    });
  }

  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    zone.classList.add("is-target");
  });

  addEventListener("dragleave", ({ relatedTarget }) => {
    if (!relatedTarget) zone.classList.remove("is-target");
  });

  addEventListener("drop", async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    zone.classList.remove("is-target");
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    const found = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? walk(entry, [entry.name]) : alone(item.getAsFile());
    });
    onFiles((await Promise.all(found)).flat());
  });
}

const alone = (file) => ({ name: file.name, file });

const promised = (object, method) => new Promise((...settle) => object[method](...settle));

async function childrenOf(folder) {
  const [reader, children] = [folder.createReader(), []];
  // A browser gives a hundred at a time.
  for (let some; (some = await promised(reader, "readEntries")).length; ) children.push(...some);
  return children;
}
