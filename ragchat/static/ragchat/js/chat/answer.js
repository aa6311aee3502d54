// One answer: its text, how it went, and its sources.

import { dayOf } from "../lib/dates.js";
import { fromTemplate, showText } from "../lib/dom.js";
import { assistantName } from "./assistants.js";
import { Leaving } from "./leaving.js";
import { openPassage } from "./passage.js";
import { showProse } from "./prose.js";
import { RatingButtons } from "./rating.js";
import { ReadAloud } from "./read-aloud.js";
import { stopFollowing } from "./scrolling.js";
import { Sending } from "./sending.js";
import { showSteps } from "./steps.js";
import { memoryChip, showWhy } from "./why.js";

const MARKS = { stopped: "Stopped.", failed: "This answer failed." };
const MEMORY_CHIPS = 5; // the rest unfold

export class Answer {
  element = fromTemplate("answer-template");
  #turn = null;
  #readAloud = new ReadAloud(this.element);
  #sending = new Sending(this.element);
  #leaving = new Leaving(this.element);
  #rating = new RatingButtons(this.#part(".rating"));

  constructor(onRetry) {
    this.#part("[data-retry]").addEventListener("click", onRetry);
    this.#part("[data-regenerate]").addEventListener("click", onRetry);
    this.#part("[data-show-consulted]").addEventListener("click", ({ currentTarget }) => {
      const chips = this.#part("[data-consulted]");
      chips.hidden = !chips.hidden;
      currentTarget.ariaExpanded = !chips.hidden;
    });
    this.#part("[data-show-why]").addEventListener("click", () => this.#toggleWhy());
    this.element.addEventListener("click", ({ target }) => {
      const button = target.closest("button[data-source]");
      const number = Number(button?.dataset.source);
      const source = this.#turn.sources.find((each) => each.number === number);
      if (source) openPassage(source, button, this.#turn.id);
    });
  }

  /** What a screen reader is told when the answer ends. */
  get spoken() {
    const parts = [...this.element.querySelectorAll(".answer-label, .prose, .answer-note")];
    return parts.map((part) => (part.hidden ? "" : part.innerText)).join("\n");
  }

  setBusy(isBusy) {
    this.#part("[data-regenerate]").disabled = isBusy;
  }

  show(turn, isLast) {
    this.#part("[data-retry]").hidden = !(isLast && turn.status in MARKS);
    this.#part("[data-regenerate]").hidden = !this.#part("[data-retry]").hidden;
    if (turn === this.#turn) return;
    const before = this.#turn;
    const isStreaming = turn.status === "streaming";
    this.#turn = turn;
    this.element.dataset.status = turn.status;
    this.element.ariaBusy = isStreaming;
    if (turn.html !== before?.html) showProse(this.#part(".prose"), turn.html);
    this.#part(".working").hidden = !isStreaming;
    showText(this.#part("[data-assistant]"), assistantName(turn.assistant));
    showSteps(this.#part(".steps"), turn);
    this.#part("[data-general]").hidden = !turn.general_knowledge;
    this.#part("[data-quoted]").hidden = turn.mode !== "quoted" || turn.declined || turn.withheld;
    this.#part("[data-recalled]").hidden = turn.mode !== "recalled" || turn.declined || turn.withheld;
    this.#showVerified(turn);
    this.#part("[data-outdated]").hidden = !turn.outdated;
    this.#part(".answer-foot").hidden = isStreaming;
    this.#leaving.show(turn);
    this.#showNote(MARKS[turn.status] ?? "", turn.notice ?? "");
    this.#sending.show(turn);
    this.#readAloud.show(turn);
    this.#rating.show(turn);
    const sources = chipSources(turn);
    if (JSON.stringify(sources) !== JSON.stringify(chipSources(before))) this.#showSources(sources);
    this.#part("[data-show-consulted]").hidden = sources.every((source) => source.cited);
    if (recalled(turn) !== recalled(before)) this.#showMemories(turn);
    if (!this.#part(".why").hidden) showWhy(this.#part(".why"), turn);
  }

  async #toggleWhy() {
    const panel = this.#part(".why");
    panel.hidden = !panel.hidden;
    this.#part("[data-show-why]").ariaExpanded = !panel.hidden;
    if (panel.hidden) return;
    stopFollowing();
    await showWhy(panel, this.#turn);
    panel.scrollIntoView({ block: "nearest" });
  }

  /** Staff stand behind their own words, and not behind a model's. */
  #showVerified(turn) {
    const verified = chipSources(turn).find(({ cited, verified_at }) => cited && verified_at);
    const lead = turn.mode === "quoted" ? "Verified by staff" : "From an answer that staff verified";
    this.#part("[data-verified]").hidden = !verified || turn.outdated;
    this.#part("[data-verified] span").textContent = verified ? `${lead} on ${dayOf(verified.verified_at)}` : "";
    this.#part("[data-quoted]").hidden ||= Boolean(verified);
  }

  #showMemories({ memories = [] }) {
    const chips = memories.filter(({ used }) => used).map(memoryChip);
    const rest = chips.splice(MEMORY_CHIPS);
    if (rest.length) chips.push(unfolding(rest));
    this.#part("[data-memories]").replaceChildren(...chips);
    this.#part("[data-memories]").hidden = !chips.length;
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

const recalled = (turn) => JSON.stringify(turn?.memories);

/** Which sources were cited is known only once the answer has ended. */
const chipSources = (turn) =>
  turn?.content && turn.status !== "streaming" && turn.sources.some((source) => source.cited)
    ? turn.sources
    : [];

function unfolding(chips) {
  const button = fromTemplate("more-chips-template");
  button.textContent = `${chips.length} more from memory`;
  button.addEventListener("click", () => {
    button.replaceWith(...chips);
    chips[0].focus();
  });
  return button;
}

function chipFor(source) {
  const chip = fromTemplate("chip-template");
  const [number, name, page] = chip.children;
  chip.dataset.source = number.textContent = source.number;
  chip.title = name.textContent = source.filename;
  page.textContent = source.verified_at ? "Verified" : source.page ? `p. ${source.page}` : "";
  return chip;
}
