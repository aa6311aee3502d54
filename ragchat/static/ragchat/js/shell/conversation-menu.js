// What a conversation's menu does. The chat page listens for clearing and deleting.

import { request } from "../lib/api.js";
import { runDialog } from "../lib/dialogs.js";
import { byId } from "../lib/dom.js";
import { confirmErasure } from "../lib/erasure.js";
import { announce, toast } from "../lib/notify.js";
import { conversationApi, conversationPath } from "./addresses.js";
import { conversationById, lookUp, refreshConversations, titleOf } from "./conversation-list.js";
import { startMenu } from "./menu.js";
import { allProjects, setProjectOpen } from "./project-list.js";

const NOUNS = { attachments: "attached file", facts: "remembered fact", shared_links: "shared link" };

const along = (more) => more && `, along with ${more}`;
const tell = (name, id) => document.dispatchEvent(new CustomEvent(name, { detail: id }));

const actions = {
  async rename(id) {
    const input = byId("rename-dialog").querySelector("input");
    const save = () => request("PATCH", conversationApi(id), { title: input.value });
    input.value = titleOf(id);
    const closed = runDialog(byId("rename-dialog"), save);
    input.select();
    if (await closed) tell("conversation-renamed", id);
  },

  async pin(id) {
    const pinned = !conversationById(id).pinned;
    try {
      await request("PATCH", conversationApi(id), { pinned });
    } catch (error) {
      return toast(error.message);
    }
    await refreshConversations();
    // It has moved in the list, and so lost the focus.
    if (document.activeElement === document.body) byId("sidebar").querySelector(`[data-id="${id}"] > button`)?.focus();
    announce(pinned ? "Pinned." : "Unpinned.");
  },

  download(id) {
    Object.assign(document.createElement("a"), { href: `${conversationApi(id)}markdown/`, download: "" }).click();
  },

  share(id) {
    location.assign(`${conversationPath(id)}share/`);
  },

  async move(id) {
    const select = byId("move-project");
    const options = allProjects().map((project) => new Option(project.name, project.id));
    select.replaceChildren(select.options[0], ...options);
    select.value = conversationById(id).project ?? "";
    const save = () => request("PATCH", conversationApi(id), { project: select.value || null });
    if ((await runDialog(byId("move-dialog"), save)) && select.value) setProjectOpen(select.value, true);
  },

  async clear(id) {
    const isCleared = await confirmErasure({
      url: `${conversationApi(id)}turns/`,
      nouns: NOUNS,
      title: "Clear this conversation?",
      text: (more) => `Every message in “${titleOf(id)}” will be erased${along(more)}. This cannot be undone.`,
      label: "Clear",
      done: "The conversation was cleared.",
    });
    if (isCleared) tell("conversation-cleared", id);
  },

  async delete(id) {
    const isDeleted = await confirmErasure({
      url: conversationApi(id),
      nouns: NOUNS,
      title: "Delete this conversation?",
      text: (more) => `“${titleOf(id)}” and all its messages will be erased${along(more)}. This cannot be undone.`,
      label: "Delete",
      done: "The conversation was deleted.",
    });
    if (!isDeleted) return;
    // The button that had the focus is about to go.
    byId("sidebar").querySelector("a").focus();
    tell("conversation-deleted", id);
  },
};

byId("conversation-menu").addEventListener("toggle", async () => {
  const id = document.querySelector(".has-menu")?.closest("[data-id]").dataset.id;
  const conversation = id && (await lookUp(id).catch(() => null));
  if (conversation) byId("pin-label").textContent = conversation.pinned ? "Unpin" : "Pin";
});

startMenu(byId("conversation-menu"), byId("shell"), async (choice, id) => {
  if (await lookUp(id).catch((error) => toast(error.message))) await actions[choice](id);
  refreshConversations();
});
