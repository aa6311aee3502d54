// Uploads files a few at a time, and counts what became of them.

import { exchange } from "../lib/api.js";
import { confirmAction } from "../lib/dialogs.js";
import { byId, counted, fromTemplate } from "../lib/dom.js";
import { announce } from "../lib/notify.js";
import { watchDropzone } from "./dropzone.js";
import { fileSize } from "./row.js";

const UPLOADS_AT_ONCE = 3;
const REPLACEMENTS_SHOWN = 10;
const OUTCOMES = {
  uploaded: "uploaded",
  replaced: "replaced",
  unchanged: "unchanged",
  asking: "to confirm",
  kept: "not replaced",
  refused: "not added",
  skipped: "skipped",
};

export class Uploader {
  #zone = byId("uploader");
  #waiting = [];
  #running = 0;
  #isAsking = false;
  #outcomes = new Map(); // by upload, in the batch that is shown; empty until it has ended
  #onUploaded;

  constructor(onUploaded) {
    this.#onUploaded = onUploaded;
    watchDropzone(this.#zone, (files) => {
      // With no collection named, a document is found again wherever it is, and a new one is in the default.
      const chosen = byId("upload-collection")?.selectedOptions[0];
      const isNamed = chosen && (!chosen.defaultSelected || byId("filters").elements.collection.value);
      const collection = isNamed ? chosen.value : undefined;
      this.#add(files.map((file) => ({ ...file, collection, replace: false })));
    });
    addEventListener("beforeunload", (event) => {
      if (this.#running) event.preventDefault();
    });
  }

  #add(uploads) {
    if (!this.#running && !this.#outcomes.has(uploads[0])) this.#outcomes.clear();
    for (const upload of uploads) {
      this.#outcomes.set(upload, upload.file || upload.error ? "" : "skipped");
      if (upload.file) this.#waiting.push(upload);
      else if (upload.error) this.#refuse(upload, upload.error, false);
    }
    this.#advance();
  }

  #advance() {
    while (this.#waiting.length && this.#running < UPLOADS_AT_ONCE) {
      this.#running += 1;
      this.#upload(this.#waiting.shift()).finally(() => {
        this.#running -= 1;
        this.#advance();
      });
    }
    this.#showSummary();
    if (!this.#running) this.#askToReplace();
  }

  /** Once for all that the batch would replace, when the rest of it is in. */
  async #askToReplace() {
    const uploads = [...this.#outcomes.keys()].filter((each) => this.#outcomes.get(each) === "asking");
    if (!uploads.length || this.#isAsking) return;
    this.#isAsking = true;
    const isAgreed = await confirmReplacing(uploads);
    this.#isAsking = false;
    for (const upload of uploads) {
      upload.replace = isAgreed;
      this.#outcomes.set(upload, isAgreed ? "" : "kept");
      if (isAgreed) this.#waiting.push(upload);
    }
    this.#advance();
  }

  async #upload(upload) {
    try {
      const { data, status } = await sendFile(this.#zone.dataset.api, upload);
      this.#outcomes.set(upload, data.replaced ? "replaced" : status === 202 ? "uploaded" : "unchanged");
      this.#onUploaded(data);
    } catch ({ message, status, code }) {
      upload.reason = message;
      if (code === "would_replace") this.#outcomes.set(upload, "asking");
      else this.#refuse(upload, message, status === 0 || status === 429 || status >= 500);
    }
  }

  #refuse(upload, reason, canRetry) {
    this.#outcomes.set(upload, "refused");
    const row = fromTemplate("refusal-template");
    const [retry, dismiss] = row.querySelectorAll("button");
    const remove = () => {
      this.#zone.querySelector("button").focus({ preventScroll: true });
      row.remove();
    };
    row.querySelector(".document-name").textContent = upload.name;
    row.querySelector(".document-problem").textContent = reason;
    Object.assign(retry, { ariaLabel: `Retry ${upload.name}`, hidden: !canRetry });
    dismiss.ariaLabel = `Dismiss ${upload.name}`;
    dismiss.addEventListener("click", remove);
    retry.addEventListener("click", () => {
      remove();
      this.#add([upload]);
    });
    byId("refusals").append(row);
  }

  #showSummary() {
    const [line, bar, skipped] = byId("upload-summary").children;
    const outcomes = [...this.#outcomes.values()];
    const parts = Object.entries(OUTCOMES).flatMap(([outcome, words]) => {
      const count = outcomes.filter((each) => each === outcome).length;
      return count ? `${count.toLocaleString("en")} ${words}` : [];
    });
    const left = this.#waiting.length + this.#running;
    if (left) parts.unshift(`Uploading: ${counted(left, "file")} to go`);
    line.textContent = parts.join(" · ") || "There were no files to add.";
    Object.assign(bar, { hidden: !left, max: outcomes.length || 1, value: outcomes.length - left });
    byId("upload-summary").hidden = false;
    skipped.hidden = Boolean(left) || !outcomes.includes("skipped");
    if (left) return;
    const named = [...this.#outcomes.keys()].filter((each) => each.skipped);
    skipped.querySelector("ul").replaceChildren(listItems(named.map((each) => `${each.name}: ${each.skipped}`)));
    announce(line.textContent);
  }
}

function listItems(lines) {
  const items = new DocumentFragment();
  for (const textContent of lines) items.append(Object.assign(document.createElement("li"), { textContent }));
  return items;
}

async function confirmReplacing(uploads) {
  // Another question may be open, and there is one dialog for them all.
  const dialog = byId("confirm-dialog");
  while (dialog.open) await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  await new Promise((resolve) => setTimeout(resolve)); // so that it has tidied up
  const lines = uploads.slice(0, REPLACEMENTS_SHOWN).map(({ reason }) => reason);
  if (uploads.length > lines.length) lines.push(`And ${counted(uploads.length - lines.length, "other")}.`);
  const list = document.createElement("ul");
  list.append(listItems(lines));
  return confirmAction({
    title: `Replace ${counted(uploads.length, "document")}?`,
    text: "An earlier version is erased once the new one is ready. The document stays in its collection.",
    more: [list],
    label: "Replace",
    action: () => {},
  });
}

/** Resolves to {data, status}. A file over the limit is refused before any of it is sent. */
export async function sendFile(url, { name, file, collection, replace = true }) {
  const limit = Number(byId("uploader").dataset.maxBytes);
  if (file.size > limit) {
    throw new Error(`The file is larger than ${fileSize(limit)}. Split it into smaller files.`);
  }
  const form = new FormData();
  form.append("file", file);
  form.append("filename", name);
  if (!replace) form.append("replace", "false");
  if (collection) form.append("collection", collection);
  return exchange("POST", url, form);
}
