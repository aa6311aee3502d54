// Taking an answer away: copying it, and downloading it or one of its tables.

import { request } from "../lib/api.js";
import { copyFormatted } from "../lib/copy.js";
import { fromTemplate } from "../lib/dom.js";
import { conversationApi, currentId } from "../shell/addresses.js";

export class Leaving {
  #element;
  #turn = null;

  constructor(element) {
    this.#element = element;
    element.addEventListener("click", ({ target }) => {
      const button = target.closest("button");
      if (button?.matches("[data-copy-answer]")) copyFormatted(() => request("GET", this.#api("copy/")), button);
      if (button?.matches("[data-word]")) download(this.#api("docx/"));
      if (button?.matches("[data-csv]")) download(this.#api(`csv/?table=${button.value}`));
    });
  }

  /** Call it once the turn's text is shown. */
  show(turn) {
    this.#turn = turn;
    for (const button of this.#element.querySelectorAll("[data-copy-answer], [data-word]")) {
      button.hidden = !turn.content || turn.withheld;
    }
    if (turn.status === "streaming") return;
    for (const [index, frame] of this.#element.querySelectorAll(".prose .table").entries()) {
      const button = frame.querySelector("[data-csv]") ?? frame.appendChild(fromTemplate("csv-template"));
      button.value = index + 1;
    }
  }

  #api(path) {
    return `${conversationApi(currentId())}turns/${this.#turn.id}/${path}`;
  }
}

function download(href) {
  Object.assign(document.createElement("a"), { href, download: "" }).click();
}
