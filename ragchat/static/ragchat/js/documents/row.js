// One document in the list.

import { byId, counted, fromTemplate, showText } from "../lib/dom.js";

const DATES = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
const EARLIER_VERSION = {
  pending: "Answers use the earlier version until this one is ready.",
  failed: "Answers still use the earlier version.",
};

export class Row {
  element = fromTemplate("document-template");

  /** `onAction` is called with a button's value and this row's document. */
  constructor(onAction) {
    this.element.addEventListener("click", ({ target }) => {
      const button = target.closest("button");
      if (button) onAction(button.value, this.state);
    });
  }

  get summary() {
    return `${this.state.filename}: ${statusOf(this.state)}. ${this.state.error}`;
  }

  show(state) {
    if (JSON.stringify(state) === JSON.stringify(this.state)) return;
    this.state = state;
    const { filename, status, progress, error, warning, searchable, reembedding } = state;
    // A change of embedder has one line for all documents, instead of a bar on each.
    const isReading = status === "pending" && !reembedding;
    this.element.dataset.status = status;
    this.element.classList.toggle("is-apart", state.held || state.expired);
    Object.assign(this.#part(".document-name"), { textContent: filename, disabled: !searchable });
    this.#part(".document-status").textContent = statusOf(state);
    this.#part(".document-facts").textContent = facts(state);
    this.#part(".document-problem").textContent = error || ((status === "ready" || state.held) && warning) || "";
    const hasEarlier = searchable && (isReading || status === "failed");
    showText(this.#part(".document-note"), hasEarlier ? EARLIER_VERSION[status] : "");
    this.#part(".document-tags").replaceChildren(...state.tags.map(badge));
    Object.assign(this.#part("progress"), { hidden: !isReading, value: Math.max(progress, 3) });
    this.#part("[value=retry]").hidden = status !== "failed";
    this.#part("[value=confirm]").hidden = !state.held || state.removed;
    this.#part("[value=replace]")?.toggleAttribute("hidden", state.verified || state.removed);
    this.#part("[value=edit]")?.toggleAttribute("hidden", state.removed);
    this.#part("[value=outdated]").hidden = !state.revision;
    this.#showOriginal(state);
    for (const button of this.element.querySelectorAll("[data-label]")) {
      button.ariaLabel = `${button.dataset.label} ${filename}`;
    }
  }

  #showOriginal({ id, searchable, staff_only, released }) {
    const line = this.#part(".document-original");
    const [words, link, button] = line.children;
    line.hidden = !released && !(staff_only && searchable);
    words.textContent = released ? "The original is released to its readers." : "The original is for staff only.";
    link.href = `${byId("documents").dataset.api}${id}/file/`;
    if (button) button.textContent = button.dataset.label = released ? "Take back" : "Release";
  }

  #part(selector) {
    return this.element.querySelector(selector);
  }
}

function statusOf({ status, progress, searchable, reembedding, held, expired, removed }) {
  if (removed) return "Removed from its source";
  if (status === "ready") return held ? "Held from members" : expired ? "Expired" : "Ready";
  if (status === "failed") return searchable ? "The new version failed" : "Failed";
  if (reembedding) return "Searchable, and to be re-indexed";
  return (searchable ? "Reading the new version…" : "Reading…") + (progress ? ` ${progress}%` : "");
}

function facts({ collection, size, updated_at }) {
  // The chooser is there only when there is more than one collection.
  const place = byId("upload-collection")?.querySelector(`[value="${collection}"]`)?.text;
  const unbroken = (text) => text.replaceAll(" ", "\u00a0");
  const parts = [place, unbroken(fileSize(size)), unbroken(DATES.format(new Date(updated_at)))];
  return parts.map((part) => (part ? ` · ${part}` : "")).join("");
}

const badge = (textContent) =>
  Object.assign(document.createElement("bdi"), { className: "badge", textContent });

export function fileSize(bytes) {
  if (bytes < 2 ** 10) return counted(bytes, "byte");
  if (bytes < 2 ** 20) return `${Math.round(bytes / 2 ** 10)} KB`;
  return `${Number((bytes / 2 ** 20).toFixed(1))} MB`;
}
