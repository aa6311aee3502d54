// The reading column: one element a turn, reused for as long as the turn is there.

import { byId, setChildren } from "../lib/dom.js";
import { Answer } from "./answer.js";
import { noteOn } from "./memory-notes.js";
import { closePassageIfGone } from "./passage.js";
import { Question } from "./question.js";
import { focusArrival, showVersions } from "./versions.js";

let views = new Map();

/** The actions are retry(id), edit(id, content) and remove(id). */
export function showTurns(turns, isBusy, actions) {
  const earlier = views;
  views = new Map();
  for (const turn of turns) {
    let view = earlier.get(turn.id);
    view ??= turn.role === "user" ? new Question(turn, actions) : new Answer(() => actions.retry(turn.id));
    if (view instanceof Answer) view.show(turn, turn === turns.at(-1));
    view.setBusy(isBusy);
    showVersions(view.element, turn, isBusy);
    view.element.id = `turn-${turn.id}`;
    views.set(turn.id, view);
  }
  // What was learned from a question is shown under its answer.
  const elements = turns.flatMap(({ id }, i) => [views.get(id).element, noteOn(turns[i - 1]?.id)]);
  setChildren(byId("transcript"), elements.filter(Boolean));
  closePassageIfGone(turns);
  focusArrival();
}

export const spokenAnswer = (id) => views.get(id)?.spoken ?? "";

/** Returns a refused edit to its box. False if that question is no longer here. */
export function resumeEditing(id, content, problem) {
  views.get(id)?.startEditing(content, problem);
  return views.has(id);
}
