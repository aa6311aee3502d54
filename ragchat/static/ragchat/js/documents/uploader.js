// Uploads files a few at a time, and follows each until it is ready or has failed.

import { getPage, request } from "../lib/api.js";
import { confirmAction } from "../lib/dialogs.js";
import { byId, setChildren } from "../lib/dom.js";
import { announce, toast } from "../lib/notify.js";
import { watchDropzone } from "./dropzone.js";
import { fileSize, Row } from "./row.js";

const UPLOADS_AT_ONCE = 3;
const POLL_MS = 700;
const CHECKS_PER_POLL = 5;

export class Uploader {
  #root = byId("uploader");
  #api = this.#root.dataset.api;
  #next = this.#api;
  #rows = [];
  #files = new WeakMap();
  #isPolling = false;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    watchDropzone(this.#root.querySelector(".dropzone"), (files) => this.#add(files));
    addEventListener("beforeunload", (event) => {
      if (this.#having("waiting", "uploading").length) event.preventDefault();
    });
  }

  /** Lists the next page of the documents that the server has. */
  async loadMore() {
    const { results, next } = await getPage(this.#next);
    this.#next = next;
    const unlisted = results.filter(({ id }) => !this.#rowOf(id));
    this.#rows.push(...unlisted.map((state) => this.#newRow(state)));
    this.#changed();
  }

  #add(files) {
    const limit = Number(this.#root.dataset.maxBytes);
    const error = `The file is larger than ${fileSize(limit)}. Split it into smaller files.`;
    const rows = files.map((file) => {
      const verdict = file.size > limit ? { status: "refused", error } : { status: "waiting" };
      const row = this.#newRow({ filename: file.name, size: file.size, ...verdict });
      this.#files.set(row, file);
      return row;
    });
    this.#rows.unshift(...rows);
    this.#changed();
  }

  #newRow(state) {
    return new Row(state, {
      retry: (row) => this.#retry(row),
      dismiss: (row) => this.#remove(row),
      delete: (row) => this.#delete(row),
    });
  }

  #changed() {
    const free = UPLOADS_AT_ONCE - this.#having("uploading").length;
    for (const row of this.#having("waiting").slice(0, free)) this.#upload(row);
    if (!this.#isPolling) this.#poll();
    setChildren(this.#root.querySelector("ul"), this.#rows.map((row) => row.element));
    this.#onChange({
      isEmpty: !this.#rows.length,
      hasReady: this.#having("ready").length > 0,
      hasMore: Boolean(this.#next),
    });
  }

  async #upload(row) {
    const form = new FormData();
    form.append("file", this.#files.get(row));
    row.show({ ...row.state, status: "uploading" });
    try {
      const state = await request("POST", this.#api, form);
      // A file with the name of an earlier one takes its place.
      this.#rows = this.#rows.filter((other) => other.state.id !== state.id);
      this.#update(row, state);
    } catch ({ message, status }) {
      const canRetry = status === 0 || status === 429 || status >= 500;
      this.#update(row, { ...row.state, status: "refused", error: message, canRetry });
    }
    this.#changed();
  }

  async #poll() {
    this.#isPolling = true;
    let delay = POLL_MS;
    while (this.#having("pending").length) {
      await new Promise((resolve) => setTimeout(resolve, delay));
      try {
        await this.#check();
        delay = POLL_MS;
      } catch (error) {
        if (error.status === 401) break;
        toast(error.message);
        delay = Math.min(delay * 2, POLL_MS * 32);
      }
      this.#changed();
    }
    this.#isPolling = false;
  }

  /** One request covers the newest documents. Older ones are asked after singly, oldest first. */
  async #check() {
    const pending = this.#having("pending");
    const { results } = await getPage(this.#api);
    const listed = new Map(results.map((state) => [state.id, state]));
    for (const row of pending) {
      if (listed.has(row.state.id)) this.#update(row, listed.get(row.state.id));
    }
    const older = pending.filter((row) => !listed.has(row.state.id));
    older.sort((a, b) => new Date(a.state.updated_at) - new Date(b.state.updated_at));
    for (const row of older.slice(0, CHECKS_PER_POLL)) {
      try {
        this.#update(row, await request("GET", this.#urlOf(row)));
      } catch (error) {
        if (error.status !== 404) throw error;
        this.#remove(row);
      }
    }
  }

  #update(row, state) {
    const hasEnded = state.status !== row.state.status && state.status !== "pending";
    row.show(state);
    if (hasEnded) announce(row.summary);
  }

  async #retry(row) {
    const { id, filename, size } = row.state;
    try {
      const waiting = { filename, size, status: "waiting" };
      row.show(id ? await request("POST", `${this.#urlOf(row)}retry/`) : waiting);
      this.#changed();
    } catch (error) {
      toast(error.message);
    }
  }

  async #delete(row) {
    const isDeleted = await confirmAction({
      title: "Delete this document?",
      text:
        `“${row.state.filename}” will be erased for everyone, along with the passages ` +
        "that answers quoted from it. This cannot be undone.",
      label: "Delete",
      action: () => request("DELETE", this.#urlOf(row)),
    });
    if (!isDeleted) return;
    toast("The document was deleted.");
    this.#remove(row);
  }

  #remove(row) {
    if (row.element.contains(document.activeElement)) {
      this.#root.querySelector("button").focus({ preventScroll: true });
    }
    this.#rows = this.#rows.filter((other) => other !== row);
    this.#changed();
  }

  #having(...statuses) {
    return this.#rows.filter((row) => statuses.includes(row.state.status));
  }

  #rowOf(id) {
    return this.#rows.find((row) => row.state.id === id);
  }

  #urlOf(row) {
    return `${this.#api}${row.state.id}/`;
  }
}
