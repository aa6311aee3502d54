// Reads an answer aloud, with a voice on the device. The others would send it to the browser's vendor.

import { toast } from "../lib/notify.js";

const synthesis = window.speechSynthesis;
const VOICES_WAIT_MS = 1000;
const BLOCKS = "p, li, h1, h2, h3, h4, h5, h6, tr, br";

let reading = null; // the button of the answer that is being read
let utterance = null;

export class ReadAloud {
  #button;
  #prose;
  #turn = null;

  constructor(answer) {
    this.#button = answer.querySelector("[data-read-aloud]");
    this.#prose = answer.querySelector(".prose");
    this.#button.addEventListener("click", () => (reading === this.#button ? stopReading() : this.#read()));
  }

  show(turn) {
    if (reading === this.#button && turn.content !== this.#turn.content) stopReading();
    this.#turn = turn;
    this.#button.hidden = !synthesis || !turn.content || Boolean(turn.withheld);
  }

  async #read() {
    const { language } = this.#turn;
    const voice = bestVoice(await localVoices(), language);
    stopReading();
    if (!voice) return toast("This device has no voice of its own to read with.");
    if (language && languageOf(voice.lang) !== language) toast("This device has no voice for the answer’s language.");
    reading = this.#button;
    reading.ariaPressed = true;
    onceGone.observe(document.body, { childList: true, subtree: true });
    // A sentence at a time, since some browsers give up on a long utterance.
    const sentences = sentencesOf(this.#prose);
    const next = () => {
      if (!sentences.length) return stopReading();
      speak(sentences.shift(), voice, next);
    };
    next();
  }
}

export function stopReading() {
  if (!reading) return;
  reading.ariaPressed = false;
  reading = utterance = null;
  onceGone.disconnect();
  synthesis.cancel();
}

function speak(text, voice, onEnd) {
  const ours = (utterance = Object.assign(new SpeechSynthesisUtterance(text), { voice, lang: voice.lang }));
  ours.onend = () => ours === utterance && onEnd();
  ours.onerror = () => {
    if (ours !== utterance) return;
    stopReading();
    toast("The answer could not be read aloud.");
  };
  synthesis.speak(ours);
}

async function localVoices() {
  if (!synthesis.getVoices().length) {
    await new Promise((resolve) => {
      synthesis.addEventListener("voiceschanged", resolve, { once: true });
      setTimeout(resolve, VOICES_WAIT_MS);
    });
  }
  return synthesis.getVoices().filter((voice) => voice.localService);
}

const languageOf = (tag) => tag.split(/[-_]/)[0];

/** The answer's language counts most, then the voice that the person chose, then their own language. */
function bestVoice(voices, language) {
  const merits = [
    (voice) => languageOf(voice.lang) === language,
    (voice) => voice.default,
    (voice) => voice.lang.replace("_", "-") === navigator.language,
    (voice) => languageOf(voice.lang) === languageOf(navigator.language),
  ];
  return merits.reduce((left, merit) => (left.some(merit) ? left.filter(merit) : left), voices)[0];
}

/** Its words as they are shown, without citations, the checker's notes or blocks of code. */
function sentencesOf(prose) {
  const copy = prose.cloneNode(true);
  for (const each of copy.querySelectorAll("button, .doubt-note, .code")) each.remove();
  for (const row of copy.querySelectorAll("tr")) {
    row.textContent = [...row.cells].map((cell) => cell.textContent.trim()).filter(Boolean).join(", ");
  }
  for (const block of copy.querySelectorAll(BLOCKS)) block.after("\n");
  const segments = new Intl.Segmenter(undefined, { granularity: "sentence" }).segment(copy.textContent);
  return [...segments].map(({ segment }) => segment.replace(/\s+/g, " ").replace(/ (?=[.,;:!?] ?$)/, "").trim()).filter(Boolean);
}

// Its answer was erased, or another conversation was opened.
const onceGone = new MutationObserver(() => reading?.isConnected || stopReading());

addEventListener("pagehide", stopReading);
document.addEventListener("keydown", ({ key }) => key === "Escape" && stopReading());
