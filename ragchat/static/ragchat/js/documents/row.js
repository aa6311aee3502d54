// One file in the list, from waiting its turn to ready.

import { counted, fromTemplate } from "../lib/dom.js";

// The first three are the browser's own; the rest come from the server.
const STATUSES = {
  waiting: "Waiting to upload",
  uploading: "Uploading…",
  refused: "Not added",
  pending: "Reading…",
  ready: "Ready",
  failed: "Failed",
};
const DATES = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });

export class Row {
  element = fromTemplate("document-template");

  /** The actions are retry, dismiss and delete, each called with this row. */
  constructor(state, actions) {
    for (const [name, action] of Object.entries(actions)) {
      this.#part(`[data-${name}]`).addEventListener("click", () => action(this));
    }
    this.show(state);
  }

  get summary() {
    const { filename, status, error } = this.state;
    return `${filename}: ${STATUSES[status]}. ${error ?? ""}`;
  }

  show(state) {
    this.state = state;
    const { id, filename, status, progress, error, warning, canRetry } = state;
    const percent = status === "pending" && progress ? ` ${progress}%` : "";
    this.element.dataset.status = status;
    this.#part(".document-name").textContent = filename;
    this.#part(".document-status").textContent = STATUSES[status] + percent;
    this.#part(".document-facts").textContent = facts(state);
    this.#part(".document-problem").textContent = error || (status === "ready" && warning) || "";
    this.#part("progress").hidden = status !== "pending" && status !== "uploading";
    this.#part("progress").value = Math.max(progress ?? 0, 3);
    this.#showButton("retry", `Retry ${filename}`, status === "failed" || canRetry);
    this.#showButton("dismiss", `Dismiss ${filename}`, status === "refused");
    this.#showButton("delete", `Delete ${filename}`, id);
  }

  #showButton(name, label, isShown) {
    Object.assign(this.#part(`[data-${name}]`), { ariaLabel: label, hidden: !isShown });
  }

  #part(selector) {
    return this.element.querySelector(selector);
  }
}

function facts({ size, updated_at }) {
  const date = updated_at ? ` · ${DATES.format(new Date(updated_at))}` : "";
  return ` · ${fileSize(size)}${date}`;
}

export function fileSize(bytes) {
  if (bytes < 2 ** 10) return counted(bytes, "byte");
  if (bytes < 2 ** 20) return `${Math.round(bytes / 2 ** 10)} KB`;
  return `${Number((bytes / 2 ** 20).toFixed(1))} MB`;
}
