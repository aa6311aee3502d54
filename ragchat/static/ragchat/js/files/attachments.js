// The files of a conversation or a project, as chips.

import { getAll, request } from "../lib/api.js";
import { byId, fromTemplate, setChildren, showText } from "../lib/dom.js";
import { confirmErasure } from "../lib/erasure.js";
import { announce, toast } from "../lib/notify.js";

const POLL_MS = 600;
const RETRY_MS = 5000;
const list = byId("attachments");

export class Attachments {
  #holder;
  #files = []; // each as the API gives it, with its chip. One has no id until it is stored.
  #uploads = Promise.resolve();
  #changes = 0; // tells a list that was asked for before the last change
  #timer;
  #isClosed = false;

  /** The holder has `api()`, which is null until it exists, and `focus()`, for when a chip goes. */
  constructor(holder) {
    this.#holder = holder;
    this.#draw();
    if (holder.api()) this.#load();
  }

  get isUploading() {
    return this.#files.some(({ status }) => status === "uploading");
  }

  get uploaded() {
    return this.#uploads;
  }

  /** Waits for the uploads, and any that join them. Resolves to whether all were taken. */
  async arrived() {
    const awaited = new Set();
    while (this.isUploading) {
      for (const file of this.#files) if (file.status === "uploading") awaited.add(file);
      await this.#uploads;
    }
    return [...awaited].every(({ id }) => id);
  }

  /** `start` makes the holder, if it does not exist yet. */
  add(chosen, start) {
    for (const content of chosen) {
      const file = this.#track({ filename: content.name, status: "uploading" });
      this.#uploads = this.#uploads.then(() => this.#upload(file, content, start));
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
    return `${this.#holder.api()}attachments/`;
  }

  async #upload(file, content, start) {
    try {
      refuseEarly(content);
      await start?.();
      const form = new FormData();
      form.append("file", content);
      this.#update(file, await request("POST", this.#api, form));
    } catch (error) {
      this.#update(file, { status: "failed", error: error.message });
    }
    this.#changes += 1;
    this.#draw();
    if (this.#holder.api()) this.#load();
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
    file.chip.querySelector("[data-remove]").addEventListener("click", () => this.#remove(file));
    file.chip.querySelector("[data-move]").addEventListener("click", () => this.#move(file));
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
    this.#drop(file);
  }

  async #move(file) {
    if (file.isMoving) return;
    file.isMoving = true;
    try {
      await request("POST", `${this.#api}${file.id}/move/`);
    } catch (error) {
      file.isMoving = false;
      return toast(error.message);
    }
    toast("It is now the project’s, and all its chats use it.");
    this.#drop(file);
  }

  #drop(file) {
    this.#files = this.#files.filter((each) => each !== file);
    this.#draw();
    this.#holder.focus();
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
          : "It is erased.",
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

function chipOf({ chip, id, filename, status, progress, error, warning, is_picture }) {
  const parts = ["bdi", "progress", "a", "[data-move]", "[data-remove]"];
  const [name, bar, picture, move, remove] = parts.map((part) => chip.querySelector(part));
  const state = { uploading: "Uploading…", pending: "Reading…", failed: error, ready: warning };
  chip.dataset.status = status;
  name.title = name.textContent = filename;
  showText(chip.querySelector("p"), state[status]);
  bar.hidden = status !== "pending";
  bar.value = progress ?? 0;
  if (is_picture && picture.hidden) {
    picture.href = picture.firstChild.src = `${list.dataset.pictures}${id}/`;
    picture.firstChild.alt = `Open ${filename}`;
    picture.hidden = false;
  }
  move.ariaLabel = `Move ${filename} into the project`;
  move.hidden = status !== "ready";
  remove.ariaLabel = `Remove ${filename}`;
  remove.disabled = status === "uploading";
  return chip;
}
