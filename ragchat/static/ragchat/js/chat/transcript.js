// The reading column: one element a turn, reused for as long as the turn is there.

import { byId, fromTemplate, setChildren } from "../lib/dom.js";
import { Answer } from "./answer.js";
import { noteOn } from "./memory-notes.js";
import { closePassageIfGone } from "./passage.js";

let views = new Map();

export function showTurns(turns, onRetry, onDelete) {
  const earlier = views;
  views = new Map();
  for (const turn of turns) {
    let view = earlier.get(turn.id);
    view ??= turn.role === "user" ? question(turn, onDelete) : new Answer(onRetry);
    if (view instanceof Answer) view.show(turn, turn === turns.at(-1));
    view.element.id = `turn-${turn.id}`;
    views.set(turn.id, view);
  }
  // What was learned from a question is shown under its answer.
  const elements = turns.flatMap(({ id }, i) => [views.get(id).element, noteOn(turns[i - 1]?.id)]);
  setChildren(byId("transcript"), elements.filter(Boolean));
  closePassageIfGone(turns);
}

export const spokenAnswer = (id) => views.get(id)?.spoken ?? "";

function question(turn, onDelete) {
  const element = fromTemplate("question-template");
  element.querySelector("p").textContent = turn.content;
  element.querySelector("button").addEventListener("click", () => onDelete(turn.id));
  return { element };
}
