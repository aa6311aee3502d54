// The box that questions are written in, and its Send and Stop buttons.

import { isOverlayOpen } from "../lib/dialogs.js";
import { byId, showText } from "../lib/dom.js";

const IME_KEY_CODE = 229; // Safari ends a composition before the Enter that confirms it
const DOUBLE_TAP_MS = 500;
const box = byId("question");
const [send, stop] = [byId("send"), byId("stop")];

export function startComposer({ onAsk, onStop }) {
  byId("composer").addEventListener("submit", (event) => {
    event.preventDefault();
    const content = box.value.trim();
    if (!content) return;
    const problem = send.hidden ? "Wait for this answer to end, or stop it." : lengthProblem(content);
    showRefusal(problem);
    if (problem) return;
    setText("");
    focusComposer();
    onAsk(content);
  });

  box.addEventListener("keydown", (event) => {
    if (!isEnter(event)) return;
    event.preventDefault();
    byId("composer").requestSubmit();
  });

  // On the window, so that whatever else Escape closes has had its turn.
  addEventListener("keydown", (event) => {
    const isTaken = event.defaultPrevented || event.isComposing || isOverlayOpen();
    if (event.key === "Escape" && !isTaken) onStop();
  });

  // Stop takes Send's place, and not every touch screen counts a double tap as a double click.
  let sentAt = -Infinity;
  send.addEventListener("click", ({ timeStamp }) => (sentAt = timeStamp));
  stop.addEventListener("click", ({ timeStamp }) => timeStamp - sentAt > DOUBLE_TAP_MS && onStop());
  box.addEventListener("input", fit);
  addEventListener("resize", () => requestAnimationFrame(fit));
  fit();
}

/** Whether a key press sends what was written. */
export const isEnter = ({ key, keyCode, shiftKey, isComposing }) =>
  key === "Enter" && !shiftKey && !isComposing && keyCode !== IME_KEY_CODE;

export function setBusy(isBusy) {
  if (send.hidden === isBusy) return;
  const hadFocus = [send, stop].includes(document.activeElement);
  [send.hidden, stop.hidden] = [isBusy, !isBusy];
  if (hadFocus) focusComposer();
}

export const showRefusal = (reason) => showText(byId("refusal"), reason);

/** Returns a refused question to the box, ahead of anything typed since. */
export function giveBack(content) {
  setText([content, box.value].filter(Boolean).join("\n\n"));
}

/** Not on a touch screen, where it would raise the keyboard over the answer. */
export function focusComposer() {
  if (!matchMedia("(pointer: coarse)").matches) box.focus();
}

export function lengthProblem(content) {
  const [length, limit] = [[...content].length, Number(box.dataset.maxLength)];
  if (length <= limit) return "";
  const [has, allowed] = [length, limit].map((number) => number.toLocaleString("en"));
  return `The message has ${has} characters; the limit is ${allowed}.`;
}

export function setText(text) {
  box.value = text;
  box.dispatchEvent(new Event("input"));
}

function fit() {
  // The form holds its height while the box is measured, or the transcript would jump.
  box.form.style.minHeight = `${box.form.offsetHeight}px`;
  box.style.height = "auto";
  if (box.value) box.style.height = `${box.scrollHeight}px`;
  box.form.style.minHeight = "";
  send.disabled = !box.value.trim();
}
