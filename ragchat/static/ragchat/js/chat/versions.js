// The arrows at a fork, which lead to the other versions of a question or an answer.

import { request } from "../lib/api.js";
import { byId } from "../lib/dom.js";
import { announce, toast } from "../lib/notify.js";
import { conversationApi } from "../shell/addresses.js";
import { stopFollowing } from "./scrolling.js";

export function showVersions(element, { id, versions = [] }, isBusy) {
  const group = element.querySelector(".versions");
  group.hidden = !versions.length;
  if (group.hidden) return;
  const [earlier, count, later] = group.children;
  const place = versions.indexOf(id);
  count.textContent = `${place + 1} / ${versions.length}`;
  for (const [button, target] of [[earlier, versions[place - 1]], [later, versions[place + 1]]]) {
    button.dataset.version = target ?? "";
    button.disabled = isBusy || !target;
  }
}

/** Resolves to whether the branch that has this turn is now shown. */
export async function showBranch(conversation, turnId) {
  try {
    await request("POST", `${conversationApi(conversation.id)}turns/${turnId}/show/`);
    return true;
  } catch (error) {
    toast(error.message);
    return false;
  } finally {
    conversation.load();
  }
}

let pressed = null; // the arrow whose turn is on its way: {turn, name}

export function startVersions(currentConversation) {
  byId("transcript").addEventListener("click", async ({ target }) => {
    const button = target.closest("[data-version]");
    if (!button) return;
    stopFollowing();
    pressed = { turn: button.dataset.version, name: button.name };
    if (!(await showBranch(currentConversation(), pressed.turn))) pressed = null;
  });
}

/** The arrow that had the focus went with its turn. */
export function focusArrival() {
  const group = pressed && byId(`turn-${pressed.turn}`)?.querySelector(".versions");
  if (!group) return;
  const same = group.querySelector(`[name=${pressed.name}]:enabled`);
  (same ?? group.querySelector(":enabled"))?.focus();
  announce(`Version ${group.children[1].textContent.replace("/", "of")}`);
  pressed = null;
}
