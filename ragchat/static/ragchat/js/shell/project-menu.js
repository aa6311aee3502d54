// Opening, making, changing and deleting a project.

import { request } from "../lib/api.js";
import { runDialog } from "../lib/dialogs.js";
import { byId } from "../lib/dom.js";
import { confirmErasure } from "../lib/erasure.js";
import { refreshConversations, showConversations } from "./conversation-list.js";
import { startMenu } from "./menu.js";
import { projectById, projectsApi, setProjectOpen } from "./project-list.js";

const NOUNS = { conversations: "conversation", turns: "message", attachments: "file", facts: "remembered fact" };

/** With no id, makes a new one. */
function edit({ id, name = "", own_memory = false }) {
  byId("project-title").textContent = id ? "Edit this project" : "New project";
  byId("project-name").value = name;
  byId("project-own-memory").checked = own_memory;
  return runDialog(byId("project-dialog"), async () => {
    const isOwn = byId("project-own-memory").checked;
    const saved = await request(id ? "PATCH" : "POST", id ? `${projectsApi}${id}/` : projectsApi, {
      name: byId("project-name").value,
      own_memory: id && isOwn === own_memory ? undefined : isOwn, // another tab may have changed it
    });
    if (!id) setProjectOpen(saved.id, true);
  });
}

async function remove({ id, name }) {
  const isDeleted = await confirmErasure({
    url: `${projectsApi}${id}/`,
    nouns: NOUNS,
    title: "Delete this project?",
    text: (counts) =>
      counts
        ? `This erases “${name}” with its ${counts}. It cannot be undone. To keep a conversation, move it out first.`
        : `“${name}” is empty, so nothing else is lost.`,
    label: "Delete",
    done: "The project was deleted.",
  });
  if (!isDeleted) return;
  byId("new-project").focus();
  document.dispatchEvent(new CustomEvent("project-deleted", { detail: id }));
}

startMenu(byId("project-menu"), byId("projects"), async (choice, id) => {
  await { edit, delete: remove }[choice](projectById(id));
  refreshConversations();
});

byId("new-project").addEventListener("click", async () => {
  if (await edit({})) refreshConversations();
});

byId("project-list").addEventListener("click", ({ target }) => {
  const toggle = target.closest("[data-toggle]");
  if (!toggle) return;
  const isOpening = toggle.ariaExpanded !== "true";
  setProjectOpen(toggle.closest("[data-id]").dataset.id, isOpening);
  showConversations();
  if (isOpening) refreshConversations();
});
