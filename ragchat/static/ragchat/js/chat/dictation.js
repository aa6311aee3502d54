// The microphone button. What is said goes into the message box, to be corrected and sent from there.
// The browser's own speech recognition is not used, since it sends the sound to its vendor.

import { request } from "../lib/api.js";
import { isOverlayOpen } from "../lib/dialogs.js";
import { byId } from "../lib/dom.js";
import { announce, toast } from "../lib/notify.js";
import { focusComposer, showRefusal } from "./composer.js";
import { stopReading } from "./read-aloud.js";
import { asWav, record } from "./recording.js";

const DOING = { listening: "Listening", transcribing: "Transcribing…", failed: "Not transcribed yet" };
const [button, bar, box] = [byId("dictate"), byId("dictation"), byId("question")];
const maxSeconds = Number(bar.dataset.maxSeconds);
const part = (selector) => bar.querySelector(selector);

let state = "idle";
let take = null; // the dictation in hand, so that a step of one that was discarded can tell

function show(next) {
  button.dataset.state = state = next;
  button.ariaLabel = button.title = state === "listening" ? "Finish dictating" : "Dictate";
  button.ariaDisabled = state === "transcribing";
  const hadFocus = bar.contains(document.activeElement);
  bar.hidden = !(state in DOING);
  part("[data-doing]").textContent = DOING[state] ?? "";
  part("[role=timer]").hidden = state !== "listening";
  part("[data-where]").hidden = state === "failed";
  part("[data-again]").hidden = state !== "failed";
  if (hadFocus) button.focus();
}

async function dictate() {
  const ours = (take = {});
  showRefusal("");
  stopReading();
  show("starting");
  try {
    ours.recording = await record();
  } catch ({ message }) {
    if (ours !== take) return;
    showRefusal(message);
    return discard();
  }
  if (ours !== take) return ours.recording.stop();
  show("listening");
  announce("Listening.");
  const timer = startTimer(ours.recording);
  const sound = await ours.recording.ended;
  clearInterval(timer);
  ours.wav = await asWav(sound, maxSeconds);
  if (ours === take) transcribe();
}

function startTimer(recording) {
  const started = performance.now();
  const tick = () => {
    const seconds = Math.floor((performance.now() - started) / 1000);
    part("[role=timer]").textContent = `${clock(seconds)} of ${clock(maxSeconds)}`;
    if (seconds < maxSeconds) return;
    recording.stop();
    toast("That is the longest that a recording can be. Dictate again to go on.");
  };
  tick();
  return setInterval(tick, 250);
}

const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;

/** If it fails, the recording stays in this page, so that nothing has to be said twice. */
async function transcribe() {
  const [ours, form] = [take, new FormData()];
  form.set("file", ours.wav, "speech.wav");
  form.set("recipient", bar.dataset.recipient);
  showRefusal("");
  show("transcribing");
  const { text, message } = await request("POST", bar.dataset.api, form).catch((error) => error);
  if (ours !== take) return;
  if (text === undefined) {
    showRefusal(message);
    return show("failed");
  }
  discard();
  if (text) insert(text);
  else showRefusal("No speech was heard. Check your microphone, and try again.");
}

/** At the cursor. Nothing that was typed is replaced. */
function insert(text) {
  const at = box.selectionEnd;
  const [before, after] = [box.value[at - 1], box.value[at]].map((next) => (next?.trim() ? " " : ""));
  box.setRangeText(before + text + after, at, at, "end");
  box.dispatchEvent(new Event("input"));
  announce(text);
  if ([button, document.body].includes(document.activeElement)) focusComposer();
}

function discard() {
  take?.recording?.stop();
  take = null;
  show("idle");
}

button.addEventListener("click", () => {
  if (state === "listening") take.recording.stop();
  else if (state !== "transcribing") dictate();
});

part("[data-again]").addEventListener("click", transcribe);
part("[data-discard]").addEventListener("click", () => {
  showRefusal("");
  discard();
});

document.addEventListener("keydown", (event) => {
  const isOurs = state === "listening" && !event.shiftKey && !event.defaultPrevented && !isOverlayOpen();
  if (event.key !== "Escape" || !isOurs) return;
  event.preventDefault();
  discard();
  announce("The recording was discarded.");
});

// Sending would leave out what is being said, and leave the microphone on.
function finishFirst(event) {
  if (event.target !== box.form || !["listening", "transcribing"].includes(state)) return;
  event.preventDefault();
  event.stopPropagation();
  take.recording.stop();
}

document.addEventListener("submit", finishFirst, { capture: true });
document.addEventListener("signed-out", discard);
addEventListener("pagehide", discard);
