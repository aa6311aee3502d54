// Renaming, clearing and deleting a conversation. The chat page listens for the last two.

import { request } from "../lib/api.js";
import { confirmAction, runDialog } from "../lib/dialogs.js";
import { byId } from "../lib/dom.js";
import { toast } from "../lib/notify.js";
import { conversationApi, refreshConversations, titleOf } from "./conversation-list.js";

const MARGIN_PX = 8;
const menu = byId("conversation-menu");
let item = null;

const tell = (name, id) => document.dispatchEvent(new CustomEvent(name, { detail: id }));

const actions = {
  async rename(id) {
    const input = byId("rename-dialog").querySelector("input");
    const save = () => request("PATCH", conversationApi(id), { title: input.value });
    input.value = titleOf(id);
    const closed = runDialog(byId("rename-dialog"), save);
    input.select();
    await closed;
  },

  async clear(id) {
    const isCleared = await confirmAction({
      title: "Clear this conversation?",
      text: `Every message in “${titleOf(id)}” will be erased. This cannot be undone.`,
      label: "Clear",
      action: () => request("DELETE", `${conversationApi(id)}turns/`),
    });
    if (!isCleared) return;
    toast("The conversation was cleared.");
    tell("conversation-cleared", id);
  },

  async delete(id) {
    const isDeleted = await confirmAction({
      title: "Delete this conversation?",
      text: `“${titleOf(id)}” and all its messages will be erased. This cannot be undone.`,
      label: "Delete",
      action: () => request("DELETE", conversationApi(id)),
    });
    if (!isDeleted) return;
    toast("The conversation was deleted.");
    // The button that had the focus is about to go.
    byId("sidebar").querySelector("a").focus();
    tell("conversation-deleted", id);
  },
};

function placeMenu(button) {
  const anchor = button.getBoundingClientRect();
  const fitsBelow = anchor.bottom + menu.offsetHeight + MARGIN_PX < innerHeight;
  menu.style.top = `${fitsBelow ? anchor.bottom : anchor.top - menu.offsetHeight}px`;
  menu.style.left = `${Math.min(anchor.left, innerWidth - menu.offsetWidth - MARGIN_PX)}px`;
}

byId("history-groups").addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  event.preventDefault();
  const wasOpenHere = button.parentElement.matches(".has-menu");
  menu.hidePopover();
  if (wasOpenHere) return;
  item = button.parentElement;
  menu.showPopover({ source: button });
  placeMenu(button);
});

menu.addEventListener("beforetoggle", ({ newState }) => {
  item.classList.toggle("has-menu", newState === "open");
});

menu.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const choices = [...menu.children];
  choices.at((choices.indexOf(event.target) + step) % choices.length).focus();
});

menu.addEventListener("click", async ({ target }) => {
  const choice = target.closest("button");
  if (!choice) return;
  menu.hidePopover();
  item.querySelector("button").focus();
  await actions[choice.value](item.dataset.id);
  refreshConversations();
});
