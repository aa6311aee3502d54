// The people, places and things that facts name, as toggles that narrow the list.

import { byId, fromTemplate, setChildren } from "../lib/dom.js";

const SHOWN_AT_FIRST = 10;
const more = byId("more-names");
let buttons = new Map(); // by the name in lower case
let picked = null;

export const unpickName = () => (picked = null);

/** Offers the names in these facts, and returns those of them that the picked one leaves. */
export function narrowByName(facts) {
  const names = new Map(facts.flatMap((fact) => fact.names).map((name) => [name.toLowerCase(), name]));
  const texts = facts.map((fact) => [fact.text, ...fact.names].join("\n").toLowerCase());
  const holders = new Map([...names.keys()].map((key) => [key, facts.filter((_, i) => holds(texts[i], key))]));
  const keys = [...names.keys()].sort((a, b) => holders.get(b).length - holders.get(a).length || a.localeCompare(b));
  if (!names.has(picked)) picked = null;
  buttons = new Map(keys.map((key) => [key, buttons.get(key) ?? fromTemplate("name-template")]));
  const isExpanded = more.ariaExpanded === "true";
  keys.forEach((key, place) => {
    const button = buttons.get(key);
    button.value = key;
    button.ariaPressed = key === picked;
    button.hidden = place >= SHOWN_AT_FIRST && !isExpanded && key !== picked;
    button.querySelector("bdi").textContent = names.get(key);
    button.querySelector(".hint").textContent = holders.get(key).length;
  });
  more.hidden = keys.length <= SHOWN_AT_FIRST;
  more.textContent = isExpanded ? "Fewer names" : `All ${keys.length} names`;
  setChildren(byId("names"), [...buttons.values(), more]);
  byId("names").hidden = !keys.length;
  return holders.get(picked) ?? facts;
}

/** `changed` is told whether a name is picked. */
export function startNames(changed) {
  byId("names").addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (!button) return;
    if (button === more) more.ariaExpanded = more.ariaExpanded === "false";
    else picked = button.value === picked ? null : button.value;
    changed(picked !== null);
  });
}

/** "Sam" is not in "same". Scripts without capitals may have no spaces, so there any part counts. */
function holds(text, name) {
  if (!text.includes(name)) return false;
  return new RegExp(`(?<!\\p{LC})${name.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}(?!\\p{LC})`, "u").test(text);
}
