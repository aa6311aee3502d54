// The files attached to the open conversation, as chips above the composer.

import { getAll, request } from "../lib/api.js";
import { byId, fromTemplate, setChildren, showText } from "../lib/dom.js";
import { confirmErasure } from "../lib/erasure.js";
import { announce } from "../lib/notify.js";
import { conversationApi } from "../shell/addresses.js";
import { focusComposer } from "./composer.js";

const POLL_MS = 600;
const RETRY_MS = 5000;
const list = byId("attachments");

export class Attachments {
  #conversation;
  #files = []; // each as the API gives it, with its chip. One has no id until it is stored.
  #uploads = Promise.resolve();
  #changes = 0; // tells a list that was asked for before the last change
  #timer;
  #isClosed = false;

  constructor(conversation) {
    this.#conversation = conversation;
    this.#draw();
    if (conversation.id) this.#load();
  }

  get isUploading() {
    return this.#files.some(({ status }) => status === "uploading");
  }

  get uploaded() {
    return this.#uploads;
  }

  /** The setting is what a conversation that does not exist yet is made with. */
  add(chosen, setting) {
    for (const content of chosen) {
      const file = this.#track({ filename: content.name, status: "uploading" });
      this.#uploads = this.#uploads.then(() => this.#upload(file, content, setting));
    }
    this.#draw();
  }

  refresh() {
    if (this.#files.some(({ id }) => id)) this.#load();
  }

  close() {
    this.#isClosed = true;
    clearTimeout(this.#timer);
  }

  get #api() {
    return `${conversationApi(this.#conversation.id)}attachments/`;
  }

  async #upload(file, content, setting) {
    try {
      refuseEarly(content);
      await this.#conversation.start(setting);
      const form = new FormData();
      form.append("file", content);
      this.#update(file, await request("POST", this.#api, form));
    } catch (error) {
      this.#update(file, { status: "failed", error: error.message });
    }
    this.#changes += 1;
    this.#draw();
    if (this.#conversation.id) this.#load();
  }

  async #load() {
    const changes = (this.#changes += 1);
    const stored = await getAll(this.#api).catch((error) => error);
    if (this.#isClosed || changes !== this.#changes) return;
    if (Array.isArray(stored)) this.#adopt(stored);
    clearTimeout(this.#timer);
    if (this.#files.some(({ status }) => status === "pending")) {
      this.#timer = setTimeout(() => this.#load(), Array.isArray(stored) ? POLL_MS : RETRY_MS);
    }
  }

  #adopt(stored) {
    this.#files = this.#files.filter(({ id }) => !id || stored.some((each) => each.id === id));
    for (const fields of stored) {
      const file = this.#files.find(({ id }) => id === fields.id);
      if (file) this.#update(file, fields);
      else if (!this.isUploading) this.#track(fields); // or it may be the one that is on its way
    }
    this.#draw();
  }

  #track(fields) {
    const file = { ...fields, chip: fromTemplate("attachment-template") };
    file.chip.querySelector("button").addEventListener("click", () => this.#remove(file));
    this.#files.push(file);
    return file;
  }

  #update(file, fields) {
    const hasEnded = fields.status !== file.status && fields.status !== "pending";
    Object.assign(file, fields);
    if (hasEnded && !this.#isClosed) announce(`${file.filename}: ${file.error || "ready."}`);
  }

  async #remove(file) {
    if (file.id && !(await this.#erase(file))) return;
    this.#files = this.#files.filter((each) => each !== file);
    this.#draw();
    focusComposer();
    if (file.id) this.#load();
  }

  #erase({ id, status }) {
    const url = `${this.#api}${id}/`;
    return confirmErasure({
      url,
      nouns: { answers: "answer" },
      title: "Remove this file?",
      text: (answers) =>
        status === "ready"
          ? `It is erased${answers && `, with what it gave to ${answers}`}. Your questions stay.`
          : "It is erased from this conversation.",
      label: "Remove",
    });
  }

  #draw() {
    if (this.#isClosed) return;
    setChildren(list, this.#files.map(chipOf));
    list.hidden = !this.#files.length;
  }
}

function refuseEarly({ size }) {
  const { megabytes } = list.dataset;
  if (size > megabytes * 2 ** 20) {
    throw new Error(`The file is larger than ${megabytes} MB. Attach a part of it.`);
  }
}

function chipOf({ chip, filename, status, progress, error, warning }) {
  const [name, bar, button] = ["bdi", "progress", "button"].map((tag) => chip.querySelector(tag));
  const state = { uploading: "Uploading…", pending: "Reading…", failed: error, ready: warning };
  chip.dataset.status = status;
  name.title = name.textContent = filename;
  showText(chip.querySelector("p"), state[status]);
  bar.hidden = status !== "pending";
  bar.value = progress ?? 0;
  button.ariaLabel = `Remove ${filename}`;
  button.disabled = status === "uploading";
  return chip;
}
