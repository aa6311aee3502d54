// One answer: its text, how it went, and its sources.

import { copy } from "../lib/copy.js";
import { fromTemplate } from "../lib/dom.js";
import { openPassage } from "./passage.js";
import { showProse } from "./prose.js";
import { showSending, toggleSending } from "./sending.js";

const MARKS = { stopped: "Stopped.", failed: "This answer failed." };

export class Answer {
  element = fromTemplate("answer-template");
  #turn = null;

  constructor(onRetry) {
    this.#part("[data-retry]").addEventListener("click", onRetry);
    this.#part("[data-copy-answer]").addEventListener("click", ({ currentTarget }) => {
      copy(this.#turn.content, currentTarget);
    });
    this.#part("[data-send]").addEventListener("click", () => {
      toggleSending(this.#part(".sending"), this.#turn);
    });
    this.#part("[data-show-consulted]").addEventListener("click", ({ currentTarget }) => {
      const chips = this.#part("[data-consulted]");
      chips.hidden = !chips.hidden;
      currentTarget.ariaExpanded = !chips.hidden;
    });
    this.element.addEventListener("click", ({ target }) => {
      const button = target.closest("button[data-source]");
      const number = Number(button?.dataset.source);
      const source = this.#turn.sources.find((each) => each.number === number);
      if (source) openPassage(source, button);
    });
  }

  /** What a screen reader is told when the answer ends. */
  get spoken() {
    const parts = ["[data-quoted]", ".prose", ".answer-note"].map((part) => this.#part(part));
    return parts.map((part) => (part.hidden ? "" : part.innerText)).join("\n");
  }

  show(turn, isLast) {
    this.#part("[data-retry]").hidden = !(isLast && turn.status in MARKS);
    if (turn === this.#turn) return;
    const before = this.#turn;
    const isStreaming = turn.status === "streaming";
    this.#turn = turn;
    this.element.dataset.status = turn.status;
    this.element.ariaBusy = isStreaming;
    if (turn.html !== before?.html) showProse(this.#part(".prose"), turn.html);
    this.#part(".working").hidden = !isStreaming;
    this.#part("[data-quoted]").hidden = turn.mode !== "quoted" || turn.declined;
    this.#part(".answer-foot").hidden = isStreaming;
    this.#part("[data-copy-answer]").hidden = !turn.content;
    this.#showNote(MARKS[turn.status] ?? "", turn.notice ?? "");
    showSending(this.#part(".sending"), turn);
    const sources = chipSources(turn);
    if (JSON.stringify(sources) !== JSON.stringify(chipSources(before))) this.#showSources(sources);
    this.#part("[data-show-consulted]").hidden = sources.every((source) => source.cited);
  }

  #showNote(mark, notice) {
    this.#part(".answer-note").hidden = !mark && !notice;
    this.#part(".answer-note strong").textContent = mark;
    this.#part("[data-notice]").textContent = notice;
  }

  #showSources(sources) {
    const consulted = sources.filter((source) => !source.cited);
    this.#part("[data-cited]").replaceChildren(...sources.filter((s) => s.cited).map(chipFor));
    this.#part("[data-consulted]").replaceChildren(...consulted.map(chipFor));
    this.#part("[data-show-consulted]").textContent = `${consulted.length} also consulted`;
  }

  #part(selector) {
    return this.element.querySelector(selector);
  }
}

/** Which sources were cited is known only once the answer has ended. */
const chipSources = (turn) =>
  !turn?.content || turn.status === "streaming" || turn.declined ? [] : turn.sources;

function chipFor(source) {
  const chip = fromTemplate("chip-template");
  const [number, name, page] = chip.children;
  chip.dataset.source = number.textContent = source.number;
  chip.title = name.textContent = source.filename;
  page.textContent = source.page ? `p. ${source.page}` : "";
  return chip;
}
