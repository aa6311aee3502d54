import { announce, toast } from "./notify.js";

const TICK_MS = 1500;

/** Copies the text, and shows a tick on the button that asked for it. */
export async function copy(text, button) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    if (!copyOnPlainHttp(text)) return toast("The browser would not copy. Select the text instead.");
  }
  announce("Copied.");
  showTick(button, true);
  setTimeout(() => showTick(button, false), TICK_MS);
}

function showTick(button, isShown) {
  button.classList.toggle("copied", isShown);
  button.querySelector("use").setAttribute("href", isShown ? "#icon-check" : "#icon-copy");
}

// navigator.clipboard exists only on https and localhost.
function copyOnPlainHttp(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return isCopied;
}
