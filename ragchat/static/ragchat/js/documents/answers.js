// What a change to a document does to the answers that rest on it.

import { request } from "../lib/api.js";
import { isOverlayOpen } from "../lib/dialogs.js";
import { counted, showText } from "../lib/dom.js";
import { confirmErasure } from "../lib/erasure.js";
import { toast } from "../lib/notify.js";

const nouns = { answers: "answer" };

export const deleteDocument = ({ filename }, url) =>
  confirmErasure({
    url,
    nouns,
    title: "Delete this document?",
    text: (answers) =>
      `“${filename}” will be erased for everyone` +
      (answers ? `, with what it gave to ${answers}. People keep their questions.` : ". No answer rests on it.") +
      " This cannot be undone.",
    label: "Delete",
    done: "The document was deleted.",
  });

export async function eraseOutdated(state, url) {
  if (await hasOutdated(url)) await confirmErasingOutdated(state, url);
  else toast("No answer rests on an earlier version.");
}

/** If it cannot be offered now, the document's row still has the button. */
export async function offerToEraseOutdated(state, url) {
  const hasAny = await hasOutdated(url).catch(() => false);
  if (hasAny && !isOverlayOpen()) await confirmErasingOutdated(state, url);
}

const hasOutdated = async (url) =>
  Object.keys((await request("DELETE", `${url}outdated-answers/?preview=true`)).erased).length > 0;

const confirmErasingOutdated = ({ filename }, url) =>
  confirmErasure({
    url: `${url}outdated-answers/`,
    nouns: { ...nouns, sources: "kept passage" },
    title: "Erase the out-of-date answers?",
    text: (what) =>
      `People can still read what an earlier version of “${filename}” said, in ${what}. ` +
      "No model is sent them. Erase them if that version said something that it should not have. " +
      "This cannot be undone.",
    label: "Erase",
    done: "The out-of-date answers were erased.",
  });

/** Says in the element what saving would withhold. With no address, nobody loses access. */
export async function showWithholding(element, url) {
  element.dataset.url = url;
  showText(element, "");
  const { answers, people, message } = url ? await request("GET", url).catch((error) => error) : {};
  if (element.dataset.url !== url) return; // the choice has changed again
  const whom = people === 1 ? "1 person" : `${people} people`;
  const text = answers && `This withholds ${counted(answers, "earlier answer")} from ${whom}, until access returns.`;
  showText(element, text || message || "");
}
