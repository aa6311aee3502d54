import { announce, toast } from "./notify.js";

const TICK_MS = 1500;
const REFUSED = "The browser would not copy. Select the text instead.";
const TYPES = { text: "text/plain", html: "text/html" };

const refused = new WeakMap(); // by button, what arrived too late for its press

/** Copies the text, and shows a tick on the button that asked for it. */
export async function copy(text, button) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    if (!copyOnPlainHttp({ text })) return toast(REFUSED);
  }
  showCopied(button);
}

/** Copies the `{text, html}` that `load` resolves to. Call it within the press, for Safari. */
export async function copyFormatted(load, button) {
  const earlier = refused.get(button);
  if (refused.delete(button)) return copyOnPlainHttp(earlier) ? showCopied(button) : toast(REFUSED);
  const loading = load();
  try {
    const blob = async (form, type) => new Blob([(await loading)[form]], { type });
    const blobs = Object.entries(TYPES).map(([form, type]) => [type, blob(form, type)]);
    for (const [, promise] of blobs) promise.catch(() => {}); // reported once, below
    await navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]);
  } catch {
    const forms = await loading.catch((error) => toast(error.message));
    if (!forms) return;
    if (!copyOnPlainHttp(forms)) {
      refused.set(button, forms);
      return toast("It is ready. Press Copy again.");
    }
  }
  showCopied(button);
}

function showCopied(button) {
  announce("Copied.");
  showTick(button, true);
  setTimeout(() => showTick(button, false), TICK_MS);
}

function showTick(button, isShown) {
  button.classList.toggle("copied", isShown);
  button.querySelector("use").setAttribute("href", isShown ? "#icon-check" : "#icon-copy");
}

// navigator.clipboard exists only on https and localhost.
function copyOnPlainHttp(forms) {
  const fill = (event) => {
    for (const form in forms) event.clipboardData.setData(TYPES[form], forms[form]);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return isCopied;
}
