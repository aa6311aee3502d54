// A project's page: its files, its instructions and its chats.

import { watchForFiles } from "./files/attaching.js";
import { Attachments } from "./files/attachments.js";
import { getAll, request } from "./lib/api.js";
import { dayOf } from "./lib/dates.js";
import { byId, fromTemplate, setChildren } from "./lib/dom.js";
import { toast } from "./lib/notify.js";
import { conversationPath, conversationsApi } from "./shell/addresses.js";
import { projectById, projectsApi } from "./shell/project-list.js";

const { id } = byId("project").dataset;
const api = `${projectsApi}${id}/`;
const box = byId("instructions").elements.instructions;
const files = new Attachments({ api: () => api, focus: () => byId("attach").focus() });
const rows = new Map();

async function showChats() {
  const chats = await getAll(`${conversationsApi}?project=${id}`).catch(() => null);
  if (!chats) return;
  setChildren(byId("project-chats"), chats.map(rowFor));
  byId("no-chats").hidden = chats.length > 0;
}

function rowFor(chat) {
  if (!rows.has(chat.id)) rows.set(chat.id, fromTemplate("project-chat-template"));
  const row = rows.get(chat.id);
  Object.assign(row.querySelector("a"), { href: conversationPath(chat.id), textContent: chat.title || "New chat" });
  row.querySelector(".hint").textContent = dayOf(chat.updated_at);
  return row;
}

byId("instructions").addEventListener("submit", async (event) => {
  event.preventDefault();
  const instructions = box.value;
  try {
    await request("PATCH", api, { instructions });
  } catch (error) {
    return toast(error.message);
  }
  box.defaultValue = instructions;
  toast("The instructions are saved.");
});

addEventListener("beforeunload", (event) => {
  if (box.value !== box.defaultValue || files.isUploading) event.preventDefault();
});

// The sidebar can rename or delete the project, and move or delete its chats.
document.addEventListener("conversations-shown", () => {
  byId("project").querySelector("bdi").textContent = projectById(id)?.name ?? "";
  showChats();
});

document.addEventListener("project-deleted", ({ detail }) => {
  if (detail !== id) return;
  box.value = box.defaultValue;
  location.replace(conversationPath(null));
});

watchForFiles(byId("main"), (chosen) => files.add(chosen));
