// One page of documents at a time, so that thousands cost no more than a hundred.

import { getPage, request } from "../lib/api.js";
import { confirmAction } from "../lib/dialogs.js";
import { byId, setChildren, showText } from "../lib/dom.js";
import { announce, toast } from "../lib/notify.js";
import { deleteDocument, eraseOutdated, offerToEraseOutdated } from "./answers.js";
import { Row } from "./row.js";

const POLL_MS = 700;
const PAUSE_MS = 250; // so that typing, or a folder's uploads, share requests
const AFTER_FAILURE_MS = 5000;

export class DocumentList {
  #element = byId("documents");
  #pages = []; // the addresses of the pages up to the one that is shown
  #next = null;
  #rows = new Map();
  #isLoading = false;
  #isStale = false;
  #timer;
  #onShown;
  #actions;

  /**
   * `onShown` is given the documents, and returns true if others are still being worked on.
   * An action is named by its button's value, and is called with the document and its address.
   */
  constructor(onShown, actions = {}) {
    this.#onShown = onShown;
    this.#actions = { retry: retryDocument, confirm: confirmDocument, delete: deleteDocument, outdated: eraseOutdated, ...actions };
    byId("newer-documents").addEventListener("click", () => this.#turn(this.#pages.slice(0, -1)));
    byId("older-documents").addEventListener("click", () => this.#turn([...this.#pages, this.#next]));
  }

  filter(parameters) {
    this.#pages = [`${this.#element.dataset.api}?${new URLSearchParams(parameters)}`];
    this.refresh();
  }

  /** However often it is called, one request is under way at a time. */
  async refresh() {
    this.#isStale = this.#isLoading;
    if (this.#isLoading) return;
    this.#isLoading = true;
    clearTimeout(this.#timer);
    const delay = await this.#load();
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    this.#isLoading = false;
    if (this.#isStale) this.refresh();
    else if (delay) this.#timer = setTimeout(() => this.refresh(), delay);
  }

  /** Returns how soon to look again, if at all. */
  async #load() {
    try {
      const { results, next } = await getPage(this.#pages.at(-1));
      this.#show(results, next);
      const isBusy = await this.#onShown(results);
      showText(byId("documents-problem"), "");
      return isBusy || results.some(({ status }) => status === "pending") ? POLL_MS : 0;
    } catch ({ message, status }) {
      showText(byId("documents-problem"), message);
      return status === 0 || status >= 500 ? AFTER_FAILURE_MS : 0;
    }
  }

  #show(documents, next) {
    const hadFocus = this.#element.contains(document.activeElement);
    const earlier = this.#rows;
    this.#rows = new Map();
    for (const state of documents) {
      const row = earlier.get(state.id) ?? new Row((name, current) => this.#act(name, current));
      const hasEnded = row.state?.status === "pending" && state.status !== "pending";
      if (row.state?.revision < state.revision) offerToEraseOutdated(state, this.#addressOf(state));
      row.show(state);
      if (hasEnded) announce(row.summary);
      this.#rows.set(state.id, row);
    }
    setChildren(this.#element, [...this.#rows.values()].map((row) => row.element));
    if (hadFocus && !this.#element.contains(document.activeElement)) {
      this.#element.focus({ preventScroll: true });
    }
    this.#next = next;
    const [newer, place, older] = byId("document-pages").children;
    [newer.disabled, older.disabled] = [this.#pages.length === 1, !next];
    place.textContent = `Page ${this.#pages.length}`;
    byId("document-pages").hidden = newer.disabled && older.disabled;
  }

  #turn(pages) {
    byId("newer-documents").disabled = byId("older-documents").disabled = true;
    this.#pages = pages;
    this.refresh();
    this.#element.focus({ preventScroll: true });
    this.#element.scrollIntoView();
  }

  #addressOf({ id }) {
    return `${this.#element.dataset.api}${id}/`;
  }

  async #act(name, state) {
    try {
      await this.#actions[name](state, this.#addressOf(state));
    } catch (error) {
      toast(error.message);
    }
    this.refresh();
  }
}

const retryDocument = (state, url) => request("POST", `${url}retry/`);

const confirmDocument = ({ filename, warning }, url) =>
  confirmAction({
    title: "Let members read it?",
    text: `${warning} Everyone who can read the collection of “${filename}” will get answers from it, and can download it.`,
    label: "Confirm",
    action: () => request("PATCH", url, { held: false }),
  });
