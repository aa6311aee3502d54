// Passages as search holds them.

import { getPage } from "../lib/api.js";
import { byId, counted, fromTemplate, showText } from "../lib/dom.js";

export function passageRow({ filename, page, heading, text }, label) {
  const row = fromTemplate("passage-template");
  const place = [page && `Page ${page}`, heading].filter(Boolean).join(" · ");
  row.querySelector("strong").textContent = filename ?? "";
  row.querySelector("bdi").textContent = place;
  row.querySelector(".badge").textContent = label;
  row.querySelector("blockquote").textContent = text;
  return row;
}

/** Opens a dialog with one document's passages, a page at a time. */
export async function viewPassages({ filename, status, reembedding }, url) {
  const [dialog, more] = [byId("passages-dialog"), byId("more-passages")];
  const [list, problem] = [dialog.querySelector("ul"), dialog.querySelector("[role=alert]")];
  const version = status === "ready" || reembedding ? "" : " of the earlier version";

  function append({ results, next }) {
    list.append(...results.map((passage) => passageRow(passage, passage.position + 1)));
    const count = counted(list.children.length, "passage");
    byId("passages-note").textContent = `${next ? "The first " : ""}${count}${version}`;
    showText(problem, "");
    more.hidden = !next;
    more.onclick = async () => {
      more.disabled = true;
      await getPage(next).then(append, (error) => showText(problem, error.message));
      more.disabled = false;
    };
  }

  const first = await getPage(`${url}passages/`);
  byId("passages-title").textContent = filename;
  list.replaceChildren();
  append(first);
  dialog.showModal();
  list.parentElement.scrollTop = 0;
}
