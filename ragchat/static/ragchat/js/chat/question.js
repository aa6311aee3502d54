// One question, and the box in which it is edited.

import { fromTemplate } from "../lib/dom.js";
import { isEnter, lengthProblem } from "./composer.js";
import { stopFollowing } from "./scrolling.js";

const LONG = 3000;

export class Question {
  element = fromTemplate("question-template");
  #content;
  #editor = null;
  #onEdit;
  #isBusy = false;

  constructor({ id, content }, { edit, remove }) {
    this.#content = this.element.querySelector("p").textContent = content;
    // A long paste scrolls by itself, by the keyboard too.
    if (content.length > LONG) Object.assign(this.element.querySelector("p"), { className: "long", tabIndex: 0 });
    this.#onEdit = (text) => edit(id, text);
    this.element.querySelector("[data-edit]").addEventListener("click", () => this.startEditing());
    this.element.querySelector("[data-delete]").addEventListener("click", () => remove(id));
  }

  setBusy(isBusy) {
    this.#isBusy = this.element.querySelector("[data-edit]").disabled = isBusy;
  }

  startEditing(text = this.#content, problem = "") {
    stopFollowing();
    this.#editor ??= this.#newEditor();
    this.element.append(this.#editor);
    this.#say(problem);
    const box = this.#editor.querySelector("textarea");
    box.value = text;
    box.focus();
    this.#editor.scrollIntoView({ block: "nearest" });
  }

  #newEditor() {
    const editor = fromTemplate("editor-template");
    const box = editor.querySelector("textarea");
    editor.querySelector("[data-cancel]").addEventListener("click", () => this.#stopEditing());
    editor.addEventListener("keydown", (event) => {
      if (event.key === "Escape" && !event.isComposing) this.#stopEditing();
      else if (event.target === box && isEnter(event)) editor.requestSubmit();
      else return;
      event.preventDefault();
    });
    editor.addEventListener("submit", (event) => {
      event.preventDefault();
      const text = box.value.trim();
      const problem = this.#isBusy ? "Wait for the answer to end, or stop it." : lengthProblem(text);
      this.#say(problem);
      if (text && !problem) this.#onEdit(text);
    });
    return editor;
  }

  #say(problem) {
    const alert = this.#editor.querySelector("[role=alert]");
    [alert.textContent, alert.hidden] = [problem, !problem];
  }

  #stopEditing() {
    this.#editor.remove();
    this.#editor = null;
    this.element.querySelector("[data-edit]").focus();
  }
}
