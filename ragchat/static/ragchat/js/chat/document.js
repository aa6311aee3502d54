// A passage in its document, with the sentences that an answer relied on marked.

import { request } from "../lib/api.js";
import { byId, showText } from "../lib/dom.js";
import { conversationApi, currentId } from "../shell/addresses.js";

const CHANGED = "The document has changed since. This is the passage as it read then.";
const body = byId("passage-text");
let latest = 0;

/** The passage alone is at hand, so it is shown while the rest is fetched. */
export async function showDocument(source, answerId) {
  const fetching = ++latest;
  show({ passages: [{ ...source, cited: true, parts: [{ text: source.text }] }] });
  const url = `${conversationApi(currentId())}turns/${answerId}/source/?number=${source.number}`;
  const found = await request("GET", url).catch((error) => error);
  if (fetching !== latest) return;
  if (found.status === 404) show({ passages: [] });
  if (found instanceof Error) return showText(byId("passage-note"), found.message);
  show(found);
  const target = body.querySelector("mark") ?? body.querySelector("blockquote");
  const scroller = body.parentElement;
  const { top, height } = target.getBoundingClientRect();
  const above = Math.max((scroller.clientHeight - height) / 2, 0);
  scroller.scrollTop += top - scroller.getBoundingClientRect().top - above;
}

export function clearDocument() {
  latest += 1;
  show({ passages: [] });
}

function show({ passages, changed, original, address }) {
  Object.assign(byId("passage-address"), { hidden: !address, href: address ?? "" });
  showText(byId("passage-note"), changed ? CHANGED : "");
  byId("passage-original").hidden = !original;
  byId("passage-original").href = original ?? "";
  body.replaceChildren(...passages.flatMap((passage, i) => elementsOf(passage, passages[i - 1])));
  body.parentElement.scrollTop = 0;
}

function elementsOf({ page, heading, cited, parts }, before) {
  const words = parts.map(({ text, marked }) => (marked ? element("mark", text) : text));
  const elements = [
    page && page !== before?.page && Object.assign(element("p", `Page ${page}`), { className: "page-break" }),
    heading && heading !== before?.heading && element("h3", heading),
    element(cited ? "blockquote" : "p", ...words),
  ].filter(Boolean);
  for (const each of elements) each.dir = "auto";
  return elements;
}

function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}
