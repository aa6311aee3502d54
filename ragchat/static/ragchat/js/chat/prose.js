// Shows an answer's HTML, which the server has sanitised. Nothing else is ever set as HTML.

import { copy } from "../lib/copy.js";
import { fromTemplate, setChildren } from "../lib/dom.js";

const markupOf = new WeakMap();

/** Blocks that have not changed stay, so that a reader can select and click while it streams. */
export function showProse(container, html) {
  const parsed = document.createElement("template");
  parsed.innerHTML = html;
  const blocks = [...parsed.content.children].map((block, index) => {
    const shown = container.children[index];
    const markup = block.outerHTML;
    if (shown && markupOf.get(shown) === markup) return shown;
    if (shown && block.matches("pre, table") && refill(shown, block)) {
      markupOf.set(shown, markup);
      return shown;
    }
    const dressed = dress(block);
    markupOf.set(dressed, markup);
    return dressed;
  });
  setChildren(container, blocks);
}

/** Growing code and tables keep their frame, and with it how far they are scrolled. */
function refill(frame, block) {
  const inner = frame.querySelector(`:scope:is(.code, .table) > ${block.localName}`);
  if (!inner) return false;
  inner.replaceChildren(...block.childNodes);
  if (inner.matches("pre")) nameLanguage(frame);
  return true;
}

function dress(block) {
  const holder = document.createElement("div");
  holder.append(block);
  for (const table of holder.querySelectorAll("table")) wrap(table, "table-template");
  for (const pre of holder.querySelectorAll("pre")) {
    const frame = wrap(pre, "code-template");
    const button = frame.querySelector("button");
    button.addEventListener("click", () => copy(pre.textContent, button));
    pre.tabIndex = 0;
    nameLanguage(frame);
  }
  if (!block.matches("pre")) holder.firstElementChild.dir = "auto";
  return holder.firstElementChild;
}

function wrap(element, templateId) {
  const frame = fromTemplate(templateId);
  element.replaceWith(frame);
  frame.append(element);
  return frame;
}

function nameLanguage(frame) {
  const language = frame.querySelector("code").className.replace("language-", "");
  frame.querySelector("span").textContent = language || "code";
}
