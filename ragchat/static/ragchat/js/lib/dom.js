export const byId = (id) => document.getElementById(id);

export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

/** Shows the text in the element, or hides the element if there is none. */
export function showText(element, text) {
  element.textContent = text;
  element.hidden = !text;
}

/** Leaves children that are already in place alone, so that they keep focus and selection. */
export function setChildren(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.childNodes]) {
    if (!wanted.has(child)) child.remove();
  }
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = child.nextSibling;
    else parent.insertBefore(child, next);
  }
}

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Such as "2 conversations and 1 fact", of the kinds that `nouns` names. Empty if there are none. */
export function countedKinds(counts, nouns) {
  const parts = Object.entries(nouns)
    .filter(([kind]) => counts[kind])
    .map(([kind, noun]) => counted(counts[kind], noun));
  return new Intl.ListFormat("en-GB").format(parts);
}
