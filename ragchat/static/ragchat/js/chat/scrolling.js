// Keeps the latest words in view, until the reader scrolls up.

import { byId } from "../lib/dom.js";

const NEAR_PX = 24;
const scroller = byId("scroller");
let isFollowing = true;
let lastTop = 0;

const distanceToEnd = () => scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;

export function followLatest() {
  isFollowing = true;
  scrollIfFollowing();
}

/** For when the reader unfolds something, which must not be pushed out of view as it grows. */
export function stopFollowing() {
  isFollowing = false;
}

/** Brings an earlier turn into view and marks it, until another is. */
export function reveal(turn) {
  isFollowing = false;
  scroller.querySelector(".is-revealed")?.classList.remove("is-revealed");
  turn.classList.add("is-revealed");
  turn.scrollIntoView({ block: turn.offsetHeight < scroller.clientHeight ? "center" : "start" });
  turn.focus({ preventScroll: true });
  lastTop = scroller.scrollTop;
  showButton();
}

function noteScrolling() {
  // Content that shrinks also moves the top up, but leaves it at the very end.
  if (scroller.scrollTop < lastTop && distanceToEnd() > 2) isFollowing = false;
  else if (scroller.scrollTop > lastTop && distanceToEnd() < NEAR_PX) isFollowing = true;
  lastTop = scroller.scrollTop;
  showButton();
}

function scrollIfFollowing() {
  if (isFollowing && byId("welcome").hidden) scroller.scrollTop = scroller.scrollHeight;
  lastTop = scroller.scrollTop;
  showButton();
}

function showButton() {
  byId("to-latest").hidden = isFollowing || distanceToEnd() < NEAR_PX || !byId("welcome").hidden;
}

const sizes = new ResizeObserver(scrollIfFollowing);
sizes.observe(byId("transcript"));
sizes.observe(scroller);
scroller.addEventListener("scroll", noteScrolling);

byId("to-latest").addEventListener("click", () => {
  followLatest();
  scroller.focus();
});
